// One match: how it ended, its timeline, its position, and ending or voiding it.
import { Board, piecesAfter } from "../../board/board.js";
import { nameText, signed } from "../../shell/format.js";
import { button, h } from "../../ui/dom.js";
import { api } from "../api.js";
import { endMatch, voidMatch } from "../match/changes.js";
import { explain } from "../match/story.js";
import { timeline } from "../match/timeline.js";
import { COLOURS } from "../parts/deeds.js";
import { badge, callout, card, facts, fine, heading, view } from "../parts/layout.js";
import { taskButton } from "../parts/task-button.js";
import { code, playerLink, quoted, words } from "../parts/text.js";
import { time } from "../parts/time.js";
import { refresh } from "../router.js";
import { mayDecideOn } from "../session.js";

/** @import { Child } from "../../ui/dom.js" */
/** @import { MatchPage } from "../types.js" */

const TONES = /** @type {const} */ ({ service: "bad", unclear: "", none: "good" });

/** @param {MatchPage} page */
function control({ view: match, voided }) {
  const { result, players } = match;
  if (voided) return null;
  if (!mayDecideOn(...players.map(({ id }) => id)))
    return fine("You played in this match, so somebody else must decide on it.");
  return result
    ? button("Void…", () => voidMatch(match, result), "grave")
    : button("End match…", () => endMatch(match), "grave");
}

/** @param {NonNullable<MatchPage["voided"]>} voided */
const voidNote = ({ at, by, reason }) =>
  h(
    "p",
    {},
    h("strong", {}, "Voided"),
    words`${by && words` by ${nameText({ name: by })}`} on ${time(at)}${reason ? words`: ${quoted(reason)}` : "."}`,
  );

/** @param {MatchPage} page */
function details({ view: match, voided, owner, owner_alive }) {
  const result = voided?.result ?? match.result;
  /** @param {number} seat @returns {[string, Child[]]} */
  function seatFact(seat) {
    const player = match.players[seat];
    const change =
      result?.rating_change[seat] && `, then ${signed(result.rating_change[seat])}${voided ? " (voided)" : ""}`;
    return [
      `${COLOURS[seat]}${result?.winner === seat ? ", the winner" : ""}`,
      words`${playerLink(player)} ${player.rating}${change || ""}`,
    ];
  }
  return facts([
    seatFact(0),
    seatFact(1),
    ["Started", time(match.started_at)],
    ["Ended", match.ended_at && time(match.ended_at)],
    ["Runs on", owner && [code(owner), " ", !owner_alive && badge("Dead", "bad")]],
  ]);
}

/** @type {import("../types.js").Screen} */
export async function matchScreen({ subject }) {
  const [page, { events, complete }] = await Promise.all([api.match(subject), api.timeline(subject)]);
  const { view: match, voided } = page;
  /** @param {number} seat */
  const name = (seat) => h("b", { class: `seat seat-${seat}` }, nameText(match.players[seat]));
  const { story, verdict } = explain(events, name, Date.now());
  const state = voided ? badge("Voided", "bad") : match.result ? badge("Finished") : badge("Live", "good");
  const kind = match.ranked ? "Ranked" : match.friendly_because ? "Friendly: the same two too often" : "Friendly";
  const board = new Board({ ...piecesAfter(match.actions), turn: match.turn });
  return view(
    `Match ${match.match}`,
    heading(words`${name(0)} against ${name(1)}`, words`${state} ${badge(kind)} ${code(match.match)}`, [
      !match.result && taskButton("Refresh", refresh),
      control(page),
    ]),
    card(
      "What happened",
      h("p", { class: "story" }, story),
      verdict && callout(TONES[verdict.blame], verdict.text),
      !complete && fine("Part of this timeline was lost. It marks each gap, and each action whose time is not known."),
      voided && voidNote(voided),
    ),
    h(
      "div",
      { class: "columns uneven" },
      card("Timeline", timeline(events, name)),
      card("Position", board.root, details(page)),
    ),
  );
}
