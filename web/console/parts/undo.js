// What every kind of void has to say.
import { h } from "../../ui/dom.js";
import { matchCount } from "./deeds.js";
import { commaList, matchLink } from "./text.js";

/** @import { Undone } from "../types.js" */

/** The server asks a reason of a dry run too, and stores none. */
export const DRY_RUN = "Dry run";

export const VOID_EFFECT =
  "Each player gets back what the result did to their rating, trophies and record, and any strike for it goes. " +
  "Later matches are not rated again. The players are told of the void, but not the reason.";

/** @param {Undone} undone */
export function undoneText({ done, count }) {
  if (!done) return `Voiding ${matchCount(count)}. The work goes on, and the overview shows it until it is done.`;
  return count ? `Voided ${matchCount(count)}.` : "Nothing was left to void.";
}

/** @param {Undone} plan */
export function plannedMatches({ count, matches }) {
  const summary = count > matches.length ? `The newest ${matches.length}` : "Which matches";
  return h("details", {}, h("summary", {}, summary), h("p", {}, commaList(matches.map(matchLink))));
}
