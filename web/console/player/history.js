// A player's finished matches, as a table.
import { reasonName } from "../../online/result-text.js";
import { delta } from "../../shell/format.js";
import { badge, table } from "../parts/layout.js";
import { matchLink, playerLink, words } from "../parts/text.js";
import { time } from "../parts/time.js";

/** @import { Match } from "../../net/protocol.js" */

/** @param {Match} match @param {string} playerId */
function row({ match, players, result, ranked, ended_at, started_at }, playerId) {
  const seat = players.findIndex(({ id }) => id === playerId);
  const exception = result?.uncounted === "voided" ? "Voided" : !ranked ? "Friendly" : result?.uncounted && "Uncounted";
  return [
    matchLink(match),
    time(ended_at ?? started_at),
    playerLink(players[1 - seat]),
    result && words`${result.winner === seat ? "Won" : "Lost"} by ${reasonName(result)}`,
    exception ? badge(exception) : result && delta(result.rating_change[seat]),
  ];
}

/** @param {Match[]} matches @param {string} playerId */
export const historyTable = (matches, playerId) =>
  table(
    ["Match", "Ended", "Opponent", "Result", "Rating"],
    matches.map((match) => row(match, playerId)),
    "No finished matches.",
  );
