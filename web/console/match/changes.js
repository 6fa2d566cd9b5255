// Ending a live match, and voiding a finished one.
import { nameText, signed } from "../../shell/format.js";
import { api } from "../api.js";
import { confirmChange } from "../parts/change.js";
import { COLOURS } from "../parts/deeds.js";
import { choiceField, reasonField } from "../parts/fields.js";
import { words } from "../parts/text.js";
import { undoneText, VOID_EFFECT } from "../parts/undo.js";

/** @import { Match, Result } from "../../net/protocol.js" */

/** @param {Match} match */
export function endMatch({ match, players, turn, ranked }) {
  const loser = choiceField(
    "Who loses",
    "loser",
    players.map((player, seat) => [
      `${seat}`,
      words`${nameText(player)} (${COLOURS[seat]}${seat === turn && ", to move"})`,
    ]),
  );
  const reason = reasonField();
  async function send() {
    const seat = Number(loser.value());
    await api.endMatch(match, seat, reason.value());
    return words`Ended the match against ${nameText(players[seat])}.`;
  }
  confirmChange({
    title: "End this match?",
    subject: match,
    effects: [
      "It ends at once, and both players read that the loser took too long to move.",
      ranked
        ? "It is ranked, so the result counts. If nobody deserves to lose, void it afterwards."
        : "It is friendly, so no rating changes.",
    ],
    isFinal: true,
    fields: [loser, reason],
    label: "End match",
    send,
  });
}

/** @param {Match} match @param {Result} result */
export function voidMatch({ match, players, ranked }, { rating_change, trophy_change, uncounted }) {
  const reason = reasonField();
  const changes = players.map(
    (player, seat) =>
      words`${nameText(player)}: rating ${signed(-rating_change[seat])}, trophies ${signed(-trophy_change[seat])}.`,
  );
  const hasCounted = ranked && !uncounted;
  confirmChange({
    title: "Void this match?",
    subject: match,
    effects: [...(hasCounted ? changes : ["This result never counted, so no rating changes."]), VOID_EFFECT],
    isFinal: true,
    fields: [reason],
    label: "Void match",
    send: () => api.voidMatch(match, reason.value()).then(undoneText),
  });
}
