// Banning, unbanning and renaming a player, and refunding their victims.
import { nameText, plural } from "../../shell/format.js";
import { api } from "../api.js";
import { confirmChange } from "../parts/change.js";
import { choiceField, reasonField, textField } from "../parts/fields.js";
import { showOutcome } from "../parts/outcome.js";
import { playerUrl, words } from "../parts/text.js";
import { DRY_RUN, undoneText, VOID_EFFECT } from "../parts/undo.js";
import { replaceAddress, screenSignal } from "../router.js";
import { isMe } from "../session.js";

/** @import { Named, PlayerPage } from "../types.js" */

const MAX_BAN_DAYS = 3650;

/** @param {PlayerPage} page */
export function ban({ player, ban: current, match }) {
  const length = choiceField(
    "Length",
    "length",
    [
      ["timed", "Timed"],
      ["permanent", "Permanent"],
    ],
    "timed",
  );
  const days = textField(
    "Days",
    { name: "days", inputmode: "decimal", value: 7 },
    {
      hint: "0.5 is twelve hours.",
      check: (text) =>
        Number(text) > 0 && Number(text) <= MAX_BAN_DAYS ? null : `Give a number above 0, up to ${MAX_BAN_DAYS}.`,
    },
  );
  const reason = reasonField({ hint: "The player sees this when they are signed out, and when they try to sign in." });
  const isPermanent = () => length.value() === "permanent";
  async function send() {
    const count = isPermanent() ? undefined : Number(days.value());
    await api.ban(player.id, reason.value(), count);
    return words`Banned ${nameText(player)} ${count ? `for ${plural(count, "day")}` : "permanently"}.`;
  }
  const form = confirmChange({
    title: current ? "Change the ban" : "Ban this player?",
    subject: player.id,
    effects: [
      words`${nameText(player)} is signed out everywhere, cannot sign in, and leaves the public pages. Their results stand.`,
      Boolean(match) && "Their live match runs out as abandoned.",
      Boolean(current) && "This replaces the present ban, and runs from now.",
      isMe(player.id) && "This is your own account: you lose the console too.",
    ],
    fields: [length, days, reason],
    label: "Ban player",
    send,
  });
  const showDays = () => (days.root.hidden = isPermanent());
  form.addEventListener("change", showDays);
  showDays();
}

/** @param {Named} player */
export function unban(player) {
  const reason = reasonField({ isOptional: true });
  confirmChange({
    title: "Lift the ban?",
    subject: player.id,
    effects: [words`${nameText(player)} can sign in again, and returns to the public pages.`],
    fields: [reason],
    label: "Lift ban",
    send: () => api.unban(player.id, reason.value()).then(() => words`Lifted the ban on ${nameText(player)}.`),
  });
}

/** @param {Named} player */
export function rename(player) {
  const name = textField(
    "New name",
    { name: "name", autocapitalize: "none", dir: "auto" },
    { hint: "2 to 20 letters, digits, _ or -.", codes: ["invalid_name", "name_taken"] },
  );
  const reason = reasonField({ hint: "The player sees this in the game, with their new name." });
  async function send() {
    replaceAddress(playerUrl(player.id));
    const renamed = await api.rename(player.id, name.value(), reason.value());
    return words`Renamed ${nameText(player)} to ${nameText(renamed.player)}.`;
  }
  confirmChange({
    title: "Rename this player?",
    subject: player.id,
    effects: [words`${nameText(player)} signs in with the new name from now on. Nobody else can take the old one.`],
    fields: [name, reason],
    label: "Rename player",
    send,
  });
}

/** @param {Named} player */
export async function refund(player) {
  const signal = screenSignal();
  const { count, players } = await api.refund(player.id, DRY_RUN, true);
  if (signal.aborted || document.querySelector("dialog[open]")) return;
  if (!count) return showOutcome(words`Nothing to refund: ${nameText(player)} has no counted win in the last 30 days.`);
  const reason = reasonField();
  confirmChange({
    title: "Refund the victims?",
    subject: player.id,
    effects: [
      words`The dry run found ${plural(count, "counted win")} by ${nameText(player)} in the last 30 days, over ${plural(players - 1, "opponent")}. All will be voided. Their losses stand.`,
      VOID_EFFECT,
    ],
    isFinal: true,
    fields: [reason],
    label: `Void ${plural(count, "win")}`,
    send: () => api.refund(player.id, reason.value(), false).then(undoneText),
  });
}
