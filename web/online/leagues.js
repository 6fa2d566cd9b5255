// The leagues, and how far a player is through theirs.
import { capitalize, plural } from "../shell/format.js";
import { h, svg } from "../ui/dom.js";

/** @import { League, Player } from "../net/protocol.js" */

/** The trophies at which each starts. A test compares them with the server's. @type {[League, number][]} */
export const LEAGUES = [
  ["wood", 0],
  ["stone", 150],
  ["bronze", 400],
  ["silver", 800],
  ["gold", 1400],
  ["diamond", 2200],
];

/** @param {League} league */
export function leagueBadge(league) {
  const shield = svg("path", { d: "M8 0l8 3v6c0 4-4 7-8 9-4-2-8-5-8-9V3z" });
  const picture = svg("svg", { viewBox: "0 0 16 18", "aria-hidden": "true" }, shield);
  return h("span", { class: "league", "data-league": league }, picture, capitalize(league));
}

/** @param {Player} player */
export function leagueProgress({ league, trophies }) {
  const index = LEAGUES.findIndex(([name]) => name === league);
  const next = index < 0 ? undefined : LEAGUES[index + 1];
  const bar = h("div");
  const floor = LEAGUES[index]?.[1];
  bar.style.width = `${next ? (100 * (trophies - floor)) / (next[1] - floor) : 100}%`;
  const label = next
    ? `${plural(next[1] - trophies, "trophy", "trophies")} to ${capitalize(next[0])}`
    : "The top league";
  return h(
    "div",
    { class: "field", "data-league": league },
    h("div", { class: "row apart" }, h("b", {}, leagueBadge(league)), h("span", { class: "fine" }, label)),
    h("div", { class: "meter" }, bar),
  );
}
