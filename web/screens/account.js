// The account: sign out, change the password, or delete it.
import { api, ApiError } from "../net/api.js";
import { endSession, currentPlayer, refreshSoon, session } from "../online/session.js";
import { showDialog } from "../shell/dialog.js";
import { form, newPasswordField, passwordField } from "../shell/form.js";
import { failureText, nameText } from "../shell/format.js";
import { setTitle, toast } from "../shell/page.js";
import { redirect, signInFirst } from "../shell/router.js";
import { button, h } from "../ui/dom.js";

/** @import { Player } from "../net/protocol.js" */

/** For `catch`: where the cookie is no longer this page's player, the page catches up. @param {unknown} error */
function followCookie(error) {
  if (error instanceof ApiError && (error.code === "wrong_account" || error.code === "sign_in_required")) refreshSoon();
  throw error;
}

/** @param {string} title @param {string} text @param {HTMLFormElement} body @param {string} name */
function section(title, text, body, name) {
  // Password managers need the name in the form to know whose password this is.
  body.prepend(h("input", { name: "name", autocomplete: "username", value: name, hidden: true }));
  return h("section", { class: "card stack" }, h("h2", {}, title), h("p", { class: "soft" }, text), body);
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
    deletionSection(player, signal),
  );
}
