// The account: sign out, change the password, or delete it.
import { api, ApiError } from "../net/api.js";
import { endSession, currentPlayer, session } from "../online/session.js";
import { showDialog } from "../shell/dialog.js";
import { form, newPasswordField, passwordField } from "../shell/form.js";
import { failureText, nameText } from "../shell/format.js";
import { setTitle, toast } from "../shell/page.js";
import { redirect, signInFirst } from "../shell/router.js";
import { button, h } from "../ui/dom.js";

/** @param {string} title @param {string} text @param {HTMLFormElement} body @param {string} name */
function section(title, text, body, name) {
  // Password managers need the name in the form to know whose password this is.
  body.prepend(h("input", { name: "name", autocomplete: "username", value: name, hidden: true }));
  return h("section", { class: "card stack" }, h("h2", {}, title), h("p", { class: "soft" }, text), body);
}

/** @param {string} name */
function passwordSection(name) {
  const [current, replacement] = [passwordField("Current password"), newPasswordField("New password", "new_password")];
  const body = form([current, replacement], "Change password", async () => {
    await api.changePassword(current.input.value, replacement.input.value);
    body.reset();
    toast("Your password is changed.");
  });
  return section("Password", "Changing it signs you out on every other device.", body, name);
}

/** @param {string} name @param {AbortSignal} signal */
function deletionSection(name, signal) {
  const password = passwordField("Your password");
  async function remove() {
    const body = "Your name, Elo and trophies go for good. This cannot be undone.";
    if (!(await showDialog({ title: "Delete your account?", body, no: "Keep it", yes: "Delete for good", signal })))
      return;
    await endSession(() => api.deleteAccount(password.input.value));
    toast("Your account is deleted.");
    redirect("/");
  }
  const text = "Your finished matches stay, without your name. A live match is resigned.";
  return section("Delete the account", text, form([password], "Delete account", remove, "danger"), name);
}

/** @param {AbortSignal} signal */
async function signOut(signal) {
  const body = "You are in a match, and will forfeit it if you stay away.";
  if (session.match && !(await showDialog({ title: "Sign out now?", body, no: "Stay", yes: "Sign out", signal })))
    return;
  try {
    await endSession(api.signOut);
    redirect("/");
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    toast(failureText(error));
  }
}

/** @type {import("../shell/router.js").Screen} */
export default async function account({ signal }) {
  const player = await currentPlayer();
  if (signal.aborted) return null;
  if (!player) return signInFirst();
  setTitle("Account");
  return h(
    "div",
    { class: "page narrow" },
    h(
      "div",
      { class: "row apart" },
      h("div", {}, h("h1", {}, "Account"), h("p", { class: "soft" }, "Signed in as ", nameText(player))),
      button("Sign out", () => signOut(signal)),
    ),
    passwordSection(player.name),
    deletionSection(player.name, signal),
  );
}
