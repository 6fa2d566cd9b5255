// Changing the password, or setting a first one.
import { accountApi } from "../../net/account-api.js";
import { newPasswordField } from "../../shell/form.js";
import { toast } from "../../shell/page.js";
import { showAgain } from "../../shell/router.js";
import { confirmedForm, confirmInstead } from "../confirmation.js";
import { revealedIf, section } from "./section.js";

const TASK = "password";

/** @param {import("./section.js").Account} account */
export function passwordSection(account) {
  const { player, details, signal } = account;
  if (!details.may_have_password) return null;
  const isFirst = !details.has_password;
  const replacement = newPasswordField("New password", "new_password");

  /** @param {import("../../net/account-api.js").Confirmation} password */
  async function send(password) {
    await accountApi.changePassword(player.id, password, replacement.input.value);
    replacement.input.form?.reset();
    toast(`Your password is ${isFirst ? "set" : "changed"}, ${player.name}.`);
    if (password === undefined && !signal.aborted) showAgain();
  }
  const unanswered = isFirst
    ? "No answer came. Press again: that is safe either way."
    : "No answer came. Press again: if your current password is then refused, the new one is in force.";
  const body = confirmedForm(account, {
    task: TASK,
    label: isFirst ? "Set password" : "Change password",
    passwordLabel: "Current password",
    fields: [replacement],
    send,
    options: { kind: "", unanswered },
  });
  const text = isFirst
    ? "You have none. With one, you can also sign in by name."
    : "Changing it signs you out on every other device.";
  return revealedIf(account.resumed === TASK, section("Password", text, body, confirmInstead(account, TASK)));
}
