// How a match ended, in a sentence or two, and whether the service was to blame. It only reads the timeline.
import { plural } from "../../shell/format.js";
import { words } from "../parts/text.js";
import { clockText, elapsed } from "../parts/time.js";
import { becauseOf, isFault, isKnownCause } from "./causes.js";

/** @import { Child } from "../../ui/dom.js" */
/** @import { MatchEvent } from "../types.js" */
/** @typedef {(seat: number) => Child} NameOf */
/** @typedef {{blame: "service" | "unclear" | "none", text: string}} Verdict */

/** The departure that the seat had not come back from. @param {MatchEvent[]} events @param {number} seat */
function absenceOf(events, seat) {
  const last = events.findLast((event) => event.seat === seat && ["left", "returned"].includes(event.kind));
  return last?.kind === "left" ? last : undefined;
}

/** @param {MatchEvent} left @param {NameOf} name */
const departure = ({ seat = 0, node, at, cause }, name) =>
  words`${name(seat)} left ${node ? `node ${node}` : "their node"} at ${clockText(at)}, ${becauseOf(cause)}.`;

/** @param {MatchEvent[]} events @param {number} until */
function lastTurn(events, until) {
  const start = events.findLast(({ kind }) => kind === "acted") ?? events[0];
  return `${start.time_lost ? "at most " : ""}${elapsed(until - start.at)}`;
}

/** @param {MatchEvent[]} events @param {NameOf} name @param {number} now */
function liveStory(events, name, now) {
  const turn = events.filter(({ kind }) => kind === "acted").length % 2;
  const away = [0, 1]
    .map((seat) => absenceOf(events, seat))
    .flatMap((left) => (left ? [" ", ...departure(left, name)] : []));
  return words`The match is live. ${name(turn)} is to move, and has had ${lastTurn(events, now)} so far.${away}`;
}

/** @param {MatchEvent[]} events @param {MatchEvent} end @param {NameOf} name */
function forfeitStory(events, { seat: loser = 0, at, detail, uncounted }, name) {
  const [left, other] = [absenceOf(events, loser), absenceOf(events, 1 - loser)];
  const why = left && [" ", ...departure(left, name)];
  if (uncounted === "both_left") {
    return words`Both players left at once and neither came back, so the result was not counted.${why}`;
  }
  if (detail === "nudge_unanswered") {
    const nudge = events.findLast(({ kind }) => kind === "nudged");
    const wait = nudge ? `for ${elapsed(at - nudge.at)}` : "in time";
    return words`${name(loser)} forfeited: asked whether they were still there, they neither answered nor moved ${wait}.${why}`;
  }
  if (!left) return words`${name(loser)} forfeited for being away. The timeline does not show when or why they left.`;
  const too = other && words`, while ${name(1 - loser)} was away too`;
  return words`${name(loser)} forfeited after being away for ${elapsed(at - left.at)}${too}.${why}`;
}

/** @param {MatchEvent[]} events @param {MatchEvent} end @param {NameOf} name */
function endStory(events, end, name) {
  const { seat = 0, cause, detail, uncounted, at } = end;
  const [loser, winner, turn] = [name(seat), name(1 - seat), lastTurn(events, at)];
  const actions = plural(events.filter(({ kind }) => kind === "acted").length, "action");
  if (detail === "operator") return words`A member of staff ended the match against ${loser}, ${turn} into a turn.`;
  if (uncounted === "stalling") {
    return words`${loser} walked away, because ${winner} had spent ${turn} on one turn. The result was not counted.`;
  }
  if (cause === "abandonment") return forfeitStory(events, end, name);
  if (cause === "goal") return words`${winner} won by reaching the goal, after ${actions}.`;
  if (cause === "resignation") return words`${loser} resigned after ${actions}, so ${winner} won.`;
  if (cause === "idle") return words`${loser} lost for idleness, after ${turn} on one turn.`;
  return words`${winner} won by ${cause}.`;
}

/** Only what touched the deciding absence or turn can be blamed. @param {MatchEvent[]} events @param {MatchEvent} end @returns {Verdict} */
function verdictOn(events, end) {
  const { seat = 0, cause, detail, uncounted } = end;
  const isPlayedOut = cause === "goal" || (cause === "resignation" && uncounted !== "stalling");
  if (isPlayedOut) {
    const had = events.some(isFault) ? "The service had a fault on the way, but the" : "The";
    return { blame: "none", text: `${had} players decided this match themselves.` };
  }
  const absentee = uncounted === "stalling" ? 1 - seat : seat;
  const left = absenceOf(events, absentee);
  const start = left ?? events.findLast(({ kind, time_lost }) => kind === "acted" && !time_lost) ?? events[0];
  const since = events.slice(events.indexOf(start)).filter((event) => (event.seat ?? absentee) === absentee);
  if (left && isFault(left)) {
    return { blame: "service", text: "The service was at fault: it dropped this player's connection." };
  }
  if (since.some(({ kind }) => kind === "held")) {
    const text = "The service was probably at fault: many players vanished with this one, as when the proxy fails.";
    return { blame: "service", text };
  }
  const isUnexplained = left ? !isKnownCause(left.cause) : cause === "abandonment" && !detail;
  if (isUnexplained || since.some(({ kind }) => kind === "gap")) {
    return { blame: "unclear", text: "The record is incomplete here, so a fault of the service cannot be ruled out." };
  }
  if (since.some(isFault)) {
    const text = `The service had a fault ${left ? "after they left, which may have kept them away" : "during that turn"}.`;
    return { blame: "unclear", text };
  }
  return { blame: "none", text: "No fault of the service is recorded for that time." };
}

/** @param {MatchEvent[]} events @param {NameOf} name @param {number} now @returns {{story: Child[], verdict: Verdict | null}} */
export function explain(events, name, now) {
  const end = events.find(({ kind }) => kind === "ended");
  if (!end) return { story: liveStory(events, name, now), verdict: null };
  return { story: endStory(events, end, name), verdict: verdictOn(events, end) };
}
