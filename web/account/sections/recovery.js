// Whether the account has a recovery code, and making a new one.
import { accountApi } from "../../net/account-api.js";
import { CODE_PATH, setUnsavedCode } from "../../online/recovery-code.js";
import { dateAndTime } from "../../shell/dates.js";
import { navigate, withNext } from "../../shell/router.js";
import { button } from "../../ui/dom.js";
import { confirmInDialog } from "../confirmation.js";
import { revealedIf, section } from "./section.js";

const TASK = "recovery-code";

/** @param {import("./section.js").Account} account */
export function recoverySection(account) {
  const { player, details, signal } = account;
  if (!details.may_have_password) return null;
  const madeAt = details.recovery_code_made_at;

  /** @param {import("../../net/account-api.js").Confirmation} password */
  async function send(password) {
    const { recovery_code: code } = await accountApi.makeRecoveryCode(player.id, password);
    if (!signal.aborted) navigate(withNext(CODE_PATH, "/account"));
    setUnsavedCode({ player: player.id, code });
  }
  const label = madeAt ? "Make a new code" : "Make a code";
  const effect = madeAt ? "The one that you have stops working." : "It is shown once, for you to save.";
  const unanswered = "No answer came, so an earlier code may no longer work. Press again for a new one.";
  const ask = () =>
    confirmInDialog(account, label, effect, { task: TASK, label: "Make it", send, options: { unanswered } });
  if (account.resumed === TASK) ask();
  const text = madeAt
    ? `Yours was made on ${dateAndTime(madeAt)}. It gets you back in if you cannot sign in.`
    : "You have none. A code gets you back in if you cannot sign in.";
  return revealedIf(
    account.resumed === TASK,
    section("Recovery code", text, button(label, ask, madeAt ? "" : "primary")),
  );
}
