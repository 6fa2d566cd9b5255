// Deleting the account, or the guest.
import { accountApi } from "../../net/account-api.js";
import { followCookie } from "../../online/follow-cookie.js";
import { endSession } from "../../online/session.js";
import { showDialog } from "../../shell/dialog.js";
import { form } from "../../shell/form.js";
import { toast } from "../../shell/page.js";
import { redirect } from "../../shell/router.js";
import { confirmedForm } from "../confirmation.js";
import { revealedIf, section } from "./section.js";

const TASK = "delete";

/** @param {import("./section.js").Account} account */
export function deletionSection(account) {
  const { player, signal } = account;
  const { id, name, guest } = player;
  const what = guest ? "guest" : "account";

  /** @param {import("../../net/account-api.js").Confirmation} [password] */
  async function send(password) {
    const lost = guest ? `The name ${name} goes` : `The name ${name}, its Elo and its trophies go`;
    const body = `${lost} for good. This cannot be undone.`;
    const question = { title: `Delete the ${what} ${name}?`, body, no: "Keep it", yes: "Delete for good", signal };
    if (!(await showDialog(question))) return;
    await endSession(() => accountApi.deleteAccount(id, password));
    toast(guest ? `${name} is deleted.` : `Your account is deleted, ${name}.`);
    redirect("/");
  }
  const label = `Delete ${what}`;
  const unanswered = `No answer came. If the ${what} was deleted all the same, this page will sign out by itself.`;
  const options = { kind: "danger", unanswered };
  const body = guest
    ? form([], label, () => send().catch(followCookie), options)
    : confirmedForm(account, { task: TASK, label, send, options });
  const text = "Your finished matches stay, without your name. A live match is resigned.";
  return revealedIf(account.resumed === TASK, section(`Delete the ${what}`, text, body));
}
