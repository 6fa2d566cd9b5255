// The account: sign out, notifications, blocked players, the password, and deletion.
import { api, ApiError } from "../net/api.js";
import { onAccountRevised } from "../online/account-messages.js";
import { BlockList } from "../online/block-list.js";
import { followCookie } from "../online/follow-cookie.js";
import { blockButton } from "../online/player-actions.js";
import { endSession, currentPlayer, session } from "../online/session.js";
import { showDialog } from "../shell/dialog.js";
import { form, newPasswordField, passwordField } from "../shell/form.js";
import { failureText, nameText, profileUrl } from "../shell/format.js";
import { notificationOffer } from "../shell/notification-offer.js";
import { setTitle, toast } from "../shell/page.js";
import { redirect, showAgain, signInFirst } from "../shell/router.js";
import { button, h, setText } from "../ui/dom.js";

/** @import { Player } from "../net/protocol.js" */

/** @param {string} title @param {string} text @param {HTMLFormElement} body @param {string} name */
function section(title, text, body, name) {
  // Password managers need the name in the form to know whose password this is.
  body.prepend(h("input", { name: "name", autocomplete: "username", value: name, hidden: true }));
  return h("section", { class: "card stack" }, h("h2", {}, title), h("p", { class: "soft" }, text), body);
}

/** A row stays after its Unblock, so that the next one does not move under the finger. @param {Player} player @param {AbortSignal} signal */
function blocksSection({ id }, signal) {
  const blocks = new BlockList(id, signal);
  const text = h("p", { class: "soft" });
  const list = h("ul", { class: "blocked", hidden: true });
  /** @type {Set<string>} */
  const listed = new Set();

  function render() {
    for (const player of blocks.players ?? []) {
      if (listed.has(player.id)) continue;
      listed.add(player.id);
      const link = h("a", { id: `blocked-${player.id}`, href: profileUrl(player.name) }, nameText(player));
      const toggle = blockButton(player, blocks, signal);
      toggle.setAttribute("aria-describedby", link.id);
      list.append(h("li", {}, link, toggle));
    }
    list.hidden = !listed.size;
    if (!blocks.players) setText(text, blocks.hasFailed ? "The list cannot be loaded just now." : "Loading…");
    else if (listed.size) setText(text, "You never meet them, and they are not told.");
    else setText(text, "Nobody. You can block a player from their profile, or after a match.");
  }
  render();
  blocks.changed.on(render, signal);
  return h("section", { class: "card stack" }, h("h2", {}, "Blocked players"), text, list);
}

/** @param {Player} player */
function passwordSection({ id, name }) {
  const [current, replacement] = [passwordField("Current password"), newPasswordField("New password", "new_password")];
  async function change() {
    await api.changePassword(id, current.input.value, replacement.input.value).catch(followCookie);
    body.reset();
    toast(`Your password is changed, ${name}.`);
  }
  const unanswered = "No answer came. Press again: if your current password is then refused, the new one is in force.";
  const body = form([current, replacement], "Change password", change, { unanswered });
  return section("Password", "Changing it signs you out on every other device.", body, name);
}

/** @param {Player} player @param {AbortSignal} signal */
function deletionSection({ id, name }, signal) {
  const password = passwordField("Your password");
  async function remove() {
    const body = `The name ${name}, its Elo and its trophies go for good. This cannot be undone.`;
    const question = { title: `Delete the account ${name}?`, body, no: "Keep it", yes: "Delete for good", signal };
    if (!(await showDialog(question))) return;
    await endSession(() => api.deleteAccount(id, password.input.value)).catch(followCookie);
    toast(`Your account is deleted, ${name}.`);
    redirect("/");
  }
  const text = "Your finished matches stay, without your name. A live match is resigned.";
  const unanswered = "No answer came. If the account was deleted all the same, this page will sign out by itself.";
  const body = form([password], "Delete account", remove, { kind: "danger", unanswered });
  return section("Delete the account", text, body, name);
}

/** @param {Player} player @param {AbortSignal} signal */
async function signOut({ id, name }, signal) {
  const body = "You are in a match, and will forfeit it if you stay away.";
  if (
    session.match &&
    !(await showDialog({ title: `Sign out as ${name}?`, body, no: "Stay", yes: "Sign out", signal }))
  )
    return;
  try {
    await endSession(() => api.signOut(id)).catch(followCookie);
    redirect("/");
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    toast(`You are not signed out. ${failureText(error)}`);
  }
}

/** @type {import("../shell/router.js").Screen} */
export default async function account({ signal }) {
  const player = await currentPlayer();
  if (signal.aborted) return null;
  if (!player) return signInFirst();
  setTitle("Account");
  onAccountRevised(() => session.player?.name === player.name || showAgain(), signal);
  const signOutButton = button("Sign out", async () => {
    if (signOutButton.ariaBusy) return;
    signOutButton.ariaBusy = "true";
    await signOut(player, signal).finally(() => (signOutButton.ariaBusy = null));
  });
  return h(
    "div",
    { class: "page narrow" },
    h(
      "div",
      { class: "row apart" },
      h("div", {}, h("h1", {}, "Account"), h("p", { class: "soft" }, "Signed in as ", nameText(player))),
      signOutButton,
    ),
    passwordSection(player),
    h("section", { class: "card stack" }, h("h2", {}, "Notifications"), notificationOffer()),
    blocksSection(player, signal),
    deletionSection(player, signal),
  );
}
