// A player's page: rating, trophies, league, record, a rating chart and past matches.
import { api } from "../net/api.js";
import { leagueProgress } from "../online/leagues.js";
import { currentPlayer } from "../online/session.js";
import { lineChart } from "../shell/chart.js";
import { delta, failureText, nameText, plural } from "../shell/format.js";
import { messagePage, setTitle, toast } from "../shell/page.js";
import { button, fill, h, linkButton } from "../ui/dom.js";

/** @import { Match } from "../net/protocol.js" */

/** @param {Match} match @param {string} id */
const seatOf = (match, id) => (match.players[0].id === id ? 0 : 1);

/** @param {Match} match @param {string} id */
function historyRow(match, id) {
  const { result, players, ranked, version } = match;
  if (!result) return null;
  const seat = seatOf(match, id);
  const won = result.winner === seat;
  const verdict = result.uncounted
    ? h("b", { class: "soft", "aria-hidden": "true" }, "–")
    : h("b", { class: won ? "gain" : "loss" }, won ? "Won" : "Lost");
  const cause = result.uncounted === "both_left" ? "Both left" : `By ${result.reason}`;
  const change = result.uncounted ? "Not counted" : ranked ? delta(result.rating_change[seat]) : "Friendly";
  const day = new Date(match.ended_at ?? 0).toLocaleDateString(undefined, { dateStyle: "medium" });
  return h(
    "li",
    {},
    h(
      "a",
      { href: `/match/${match.match}` },
      verdict,
      h(
        "div",
        {},
        h(
          "p",
          {},
          h("b", {}, nameText(players[1 - seat])),
          " ",
          h("span", { class: "fine" }, players[1 - seat].rating),
        ),
        h("p", { class: "fine" }, `${cause} · ${plural(version, "action")}`),
      ),
      h("div", {}, h("p", {}, change), h("p", { class: "fine" }, day)),
    ),
  );
}

/** @param {Match[]} matches Newest first. @param {string} id */
function ratingChart(matches, id) {
  const steps = matches
    .filter(({ ranked, result }) => ranked && !result?.uncounted)
    .reverse()
    .map((match) => [match.players[seatOf(match, id)].rating, match.result?.rating_change[seatOf(match, id)] ?? 0]);
  if (!steps.length) return [];
  const values = [steps[0][0], ...steps.map(([before, change]) => before + change)];
  const low = Math.floor((Math.min(...values) - 5) / 25) * 25;
  const high = Math.ceil((Math.max(...values) + 5) / 25) * 25;
  const span = `the last ${plural(steps.length, "ranked match", "ranked matches")}`;
  const label = `Elo went from ${values[0]} to ${values.at(-1)} over ${span}.`;
  const { root } = lineChart({ label, lines: [{ values, kind: "", base: low }], range: [low, high] });
  return [h("div", { class: "row apart" }, h("h2", {}, "Elo"), h("span", { class: "fine" }, `Over ${span}`)), root];
}

/** @param {string} name @param {string | number} value @param {string} note */
const stat = (name, value, note) =>
  h("div", {}, h("dt", {}, name), h("dd", { class: "big" }, value), h("dd", { class: "fine" }, note));

/** @type {import("../shell/router.js").Screen} */
export default async function profile({ param, signal }) {
  const [player, me] = await Promise.all([api.player(param), currentPlayer()]);
  if (signal.aborted) return null;
  if (!player) {
    return messagePage(
      "No such player",
      "The name may be misspelt, or the account deleted.",
      linkButton("Ladder", "/ladder", "primary"),
    );
  }
  const { id, name, wins, losses, rank } = player;
  setTitle(name);

  /** @type {Match[]} */
  const matches = [];
  /** @type {string | null} */
  let cursor = null;
  const chart = h("section", { class: "card stack" });
  const list = h("ol", { class: "history card flush" });
  const more = button(
    "Show older matches",
    () => more.ariaDisabled || load().catch((error) => toast(failureText(error))),
  );

  async function load() {
    more.ariaDisabled = "true";
    const page = await api.history(name, cursor).finally(() => (more.ariaDisabled = null));
    cursor = page.next;
    matches.push(...page.matches);
    list.append(...page.matches.flatMap((match) => historyRow(match, id) ?? []));
    fill(chart, ratingChart(matches, id));
    chart.hidden = !chart.childElementCount;
    more.hidden = cursor === null;
  }
  await load();

  /** @param {number | null | undefined} place */
  const placed = (place) => (place ? `Rank #${place}` : "Unranked");
  const share = wins + losses ? `${Math.round((100 * wins) / (wins + losses))}% won` : "Won–lost";
  return h(
    "div",
    { class: "page medium" },
    h("div", { class: "row apart" }, h("h1", {}, nameText(player)), me?.id === id && linkButton("Account", "/account")),
    h(
      "div",
      { class: "card stack" },
      h(
        "dl",
        { class: "stats" },
        stat("Elo", player.rating, placed(rank?.rating)),
        stat("Trophies", player.trophies, placed(rank?.trophies)),
        stat("Record", `${wins}–${losses}`, share),
      ),
      leagueProgress(player),
    ),
    chart,
    h(
      "section",
      { class: "stack" },
      h("h2", {}, "Matches"),
      matches.length ? list : h("p", { class: "soft" }, "No finished matches yet."),
      more,
    ),
  );
}
