// How an online match ended, in words.
import { nameOf } from "../shell/format.js";

/** @import { Match, Result, Seat } from "../net/protocol.js" */

/** @param {Match} match @param {Result} result @param {Seat | null} seat */
export function resultText({ players, ranked }, { winner, reason, uncounted }, seat) {
  if (uncounted === "both_left") {
    return { title: "Both players left", detail: "Both connections dropped at once, and neither came back." };
  }
  if (uncounted === "voided") return { title: "Result voided", detail: "The staff took this result back." };
  const loser = 1 - winner;
  const names = players.map(nameOf);
  /** @param {number} each */
  const name = (each, me = "You") => (each === seat ? me : names[each]);
  if (uncounted === "stalling") {
    const strike = ranked && winner === seat ? " In a ranked match that is a strike." : "";
    return { title: `${name(loser)} walked away`, detail: `${name(winner)} took too long over one turn.${strike}` };
  }
  /** @type {Record<Result["reason"], string | undefined>} */
  const details = {
    goal: `${name(winner)} reached the goal.`,
    resignation: `By resignation: ${name(loser, "you")} gave up the match.`,
    abandonment: `By abandonment: ${name(loser, "you")} stayed away too long, or did not answer a nudge.`,
    idle: `${name(loser)} took too long to move.`,
  };
  return {
    title: loser === seat ? "You lost" : `${name(winner)} won`,
    detail: details[reason] ?? `Decided by ${reason}.`,
  };
}

/** To follow "by". @param {Result} result */
export const reasonName = ({ reason }) => (reason === "idle" ? "idleness" : reason);
