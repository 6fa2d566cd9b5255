// How an online match ended, what it changed, and what to do next.
import { delta, nameOf } from "../shell/format.js";
import { withNext } from "../shell/router.js";
import { h, linkButton } from "../ui/dom.js";
import { friendlyReason } from "./match-display.js";
import { playerActions } from "./player-actions.js";
import { rematchControls } from "./rematch-controls.js";
import { resultText } from "./result-text.js";
import { session } from "./session.js";

/** @import { Match, Result, Seat } from "../net/protocol.js" */

/** @param {Match} match @param {Result} result @param {Seat | null} seat */
function changes(match, { rating_change, trophy_change, uncounted }, seat) {
  const { ranked, players } = match;
  const reason = friendlyReason(match, seat !== null);
  if (uncounted === "voided")
    return h("p", { class: "fine" }, "Not counted: ratings, trophies and records are put back.");
  if (uncounted) return h("p", { class: "fine" }, "Not counted: no rating, trophies or record changed.");
  if (!ranked)
    return h("p", { class: "fine" }, `A friendly match${reason ? `, since ${reason}` : ""}: no rating changed.`);
  const parts =
    seat === null
      ? players.map((player, each) => [`${nameOf(player)} `, delta(rating_change[each])])
      : [
          [`Elo ${players[seat].rating + rating_change[seat]} `, delta(rating_change[seat])],
          ["Trophies ", delta(trophy_change[seat])],
        ];
  return h(
    "p",
    { class: "changes" },
    parts.map((part) => h("span", {}, part)),
  );
}

/** @param {string} id The match's. */
const accountOffer = (id) =>
  h(
    "div",
    { class: "account-offer" },
    h("p", {}, "You played as a guest. An account keeps your matches."),
    linkButton("Sign up", withNext("/sign-up", `/match/${id}`), "small primary"),
  );

/** @param {Match} match @param {Result} result @param {Seat | null} seat @param {AbortSignal} signal */
export function resultCard(match, result, seat, signal) {
  const id = match.match;
  const { title, detail } = resultText(match, result, seat);
  const opponent = seat === null ? null : match.players[1 - seat];
  // Only the last match can be played again.
  const isLast = session.match ? session.match === id : (session.lastMatch ?? id) === id;
  const rematch = opponent?.name && isLast ? rematchControls(id, nameOf(opponent), signal) : null;
  const summary = h("div", {}, h("h2", {}, title), h("p", { class: "soft" }, detail), changes(match, result, seat));
  const row = [
    linkButton("Find a Match", "/search", session.player?.guest ? "" : "primary"),
    rematch?.button,
    linkButton("Review", `/review/${id}`),
  ];
  return h(
    "section",
    { class: "result card", tabindex: -1, "aria-label": "Result" },
    summary,
    h("div", { class: "row" }, row),
    rematch?.status,
    opponent && session.player?.guest && accountOffer(id),
    opponent && playerActions(opponent, id, signal),
  );
}
