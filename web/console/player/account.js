// Resetting a player's password, and deleting their account.
import { nameText } from "../../shell/format.js";
import { api } from "../api.js";
import { confirmChange } from "../parts/change.js";
import { phraseField, reasonField, textField } from "../parts/fields.js";
import { code, playerUrl, words } from "../parts/text.js";
import { replaceAddress } from "../router.js";
import { isMe } from "../session.js";

/** @import { Named } from "../types.js" */

/** Without look-alikes, since it may be read out. There are 32, so each is as likely as any other. */
const LETTERS = "abcdefghijkmnpqrstuvwxyz23456789";

function randomPassword() {
  const group = () =>
    [...crypto.getRandomValues(new Uint8Array(4))].map((byte) => LETTERS[byte % LETTERS.length]).join("");
  return Array.from({ length: 4 }, group).join("-");
}

/** @param {Named & {guest?: boolean}} player */
export function resetPassword(player) {
  const password = textField(
    "New password",
    { value: randomPassword(), autocapitalize: "none", spellcheck: "false" },
    { hint: "Pass it on yourself, and ask them to change it.", codes: ["invalid_password"] },
  );
  const reason = reasonField();
  async function send() {
    const chosen = password.value();
    await api.resetPassword(player.id, chosen, reason.value());
    return words`The password of ${nameText(player)} is now ${code(chosen)}. It is not shown again.`;
  }
  confirmChange({
    title: "Reset the password?",
    subject: player.id,
    effects: [
      words`The old password of ${nameText(player)} stops working, and they are signed out everywhere.`,
      player.guest ? "The guest becomes a member." : "Their recovery code stops working too.",
      isMe(player.id)
        ? "This is your own account, so copy the new password first."
        : "Whoever gets the new one has the account, so be sure that they own it.",
    ],
    isFinal: true,
    fields: [password, reason],
    label: "Reset password",
    send,
  });
}

/** @param {Named} player */
export function deleteAccount(player) {
  const reason = reasonField();
  async function send() {
    replaceAddress(playerUrl(player.id));
    await api.deleteAccount(player.id, reason.value());
    return words`Deleted the account of ${nameText(player)}.`;
  }
  confirmChange({
    title: "Delete this account?",
    subject: player.id,
    effects: [
      words`${nameText(player)} is signed out for good and leaves the ladders. A live match is resigned, and anybody can take the name.`,
      "Their matches stay, as those of a deleted player. The audit log keeps the name.",
      isMe(player.id) && "This is your own account: you lose the console too.",
    ],
    isFinal: true,
    fields: [reason, phraseField("delete")],
    label: "Delete account",
    send,
  });
}
