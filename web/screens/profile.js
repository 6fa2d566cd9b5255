// A player's page: rating, trophies, league, record, a rating chart and past matches.
import { api, keepTrying } from "../net/api.js";
import { onAccountRevised } from "../online/account-messages.js";
import { leagueProgress } from "../online/leagues.js";
import { playerActions } from "../online/player-actions.js";
import { reasonName } from "../online/result-text.js";
import { onNextResult } from "../online/results.js";
import { currentPlayer, session } from "../online/session.js";
import { lineChart } from "../shell/chart.js";
import { delta, failureText, nameOf, nameText, plural, profileUrl } from "../shell/format.js";
import { messagePage, setTitle, toast } from "../shell/page.js";
import { replaceUrl, showAgain } from "../shell/router.js";
import { button, fill, h, linkButton } from "../ui/dom.js";

/** @import { Match } from "../net/protocol.js" */

const PAGE_SIZE = 30;
const LARGEST_PAGE = 100;
/** The chart looks this far back for its matches, which friendly ones may have pushed down the list. */
const CHART = { wanted: 20, searched: 500 };

/** @param {Match} match */
const changedElo = ({ ranked, result }) => ranked && !result?.uncounted;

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
  const causes = { both_left: "Both left", stalling: won ? "Stalled" : "Walked away", voided: "Voided" };
  const cause = (result.uncounted && causes[result.uncounted]) ?? `By ${reasonName(result)}`;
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

/** @param {Match[]} matches Newest first. @param {string} id @param {number} rating */
function ratingChart(matches, id, rating) {
  const steps = matches.filter(changedElo).map((match) => match.result?.rating_change[seatOf(match, id)] ?? 0);
  if (!steps.length) return [];
  // Back from today's rating: the one that a match started with may include a result that was voided since.
  const values = [rating];
  for (const change of steps) values.unshift(values[0] - change);
  const low = Math.floor((Math.min(...values) - 5) / 25) * 25;
  const high = Math.ceil((Math.max(...values) + 5) / 25) * 25;
  const span = steps.length > 1 ? `the last ${steps.length} ranked matches` : "the last ranked match";
  const label = `Elo went from ${values[0]} to ${values.at(-1)} over ${span}.`;
  const { root } = lineChart({ label, lines: [{ values, kind: "", base: low }], range: [low, high] });
  return [h("div", { class: "row apart" }, h("h2", {}, "Elo"), h("span", { class: "fine" }, `Over ${span}`)), root];
}

/** @param {string} name @param {string | number} value @param {string} note */
const stat = (name, value, note) =>
  h("div", {}, h("dt", {}, name), h("dd", { class: "big" }, value), h("dd", { class: "fine" }, note));

/** @param {string} text */
const soft = (text) => h("p", { class: "soft" }, text);

/** In place of scores, which a guest cannot earn. @param {boolean} isOwn */
function guestCard(isOwn) {
  if (!isOwn) return soft("A guest, who plays friendly matches only.");
  return h(
    "div",
    { class: "card row apart" },
    h("p", {}, "You are a guest. An account keeps your matches, and opens ranked play."),
    linkButton("Sign up", "/sign-up", "primary"),
  );
}

/** @type {import("../shell/router.js").Screen} */
export default async function profile({ param, signal, memory }) {
  const [player, me] = await Promise.all([api.player(param), currentPlayer()]);
  if (signal.aborted) return null;
  if (!player) {
    return messagePage(
      "No such player",
      "The name may be misspelt or changed, or the account deleted or banned.",
      linkButton("Ladder", "/ladder", "primary"),
    );
  }
  const { id, name, rating, wins, losses, rank } = player;
  setTitle(nameOf(player));
  onNextResult(showAgain, signal);
  onAccountRevised(() => {
    if (session.player?.id === id) replaceUrl(profileUrl(session.player.name));
    showAgain();
  }, signal);

  /** All that were fetched, of which the list shows the first `listed`. @type {Match[]} */
  const matches = [];
  let listed = 0;
  /** Undefined before the first page. @type {string | null | undefined} */
  let cursor;
  const chart = h("section", { class: "card stack", hidden: true });
  const history = h("div", { class: "stack" });
  const list = h("ol", { class: "history card flush" });
  const more = button("Show older matches", async () => {
    if (more.ariaBusy) return;
    more.ariaBusy = "true";
    await fetchWhile(() => matches.length < listed + PAGE_SIZE, PAGE_SIZE)
      .then(() => showUpTo(listed + PAGE_SIZE))
      .catch((error) => toast(failureText(error)));
    more.ariaBusy = null;
  });

  /** @param {() => boolean} needsMore @param {number} limit */
  async function fetchWhile(needsMore, limit) {
    while (cursor !== null && needsMore() && !signal.aborted) {
      const page = await api.history(name, limit, cursor ?? null);
      cursor = page.next;
      matches.push(...page.matches);
    }
  }

  /** @param {number} count */
  function showUpTo(count) {
    list.append(...matches.slice(listed, count).flatMap((match) => historyRow(match, id) ?? []));
    memory.listed = listed = Math.min(count, matches.length);
    fill(chart, ratingChart(matches, id, rating));
    chart.hidden = !chart.childElementCount;
    more.hidden = cursor === null && listed === matches.length;
  }

  const count = Math.max(PAGE_SIZE, Number(memory.listed) || 0);
  const charted = Math.min(wins + losses, CHART.wanted);
  const chartNeedsMore = () => matches.filter(changedElo).length < charted && matches.length < CHART.searched;

  async function showHistory() {
    await fetchWhile(() => matches.length < count, Math.min(count, LARGEST_PAGE));
    // The list is worth showing even if the server has no time for the rest of the chart.
    await fetchWhile(chartNeedsMore, LARGEST_PAGE).catch(() => {});
    showUpTo(count);
    fill(history, matches.length ? list : soft("No finished matches yet."), more);
  }

  // Scores do not depend on the archive, so they are shown while it is away.
  await showHistory().catch((error) => {
    if (error.code !== "unavailable") throw error;
    fill(history, soft("They cannot be shown right now. This page keeps trying."));
    keepTrying(showHistory, signal).catch((error) => fill(history, soft(failureText(error))));
  });

  /** @param {number | null | undefined} place */
  const placed = (place) => (place ? `Rank #${place}` : player.bot ? "No rank" : "Unranked");
  const share = wins + losses ? `${Math.round((100 * wins) / (wins + losses))}% won` : "Won–lost";
  return h(
    "div",
    { class: "page medium" },
    h(
      "div",
      { class: "row apart" },
      h("h1", {}, nameText(player)),
      me?.id === id ? linkButton("Account", "/account") : playerActions(player, null, signal),
    ),
    player.bot && soft("This account is a program. It is off the ladders, and meets people only by invitation."),
    player.guest
      ? guestCard(me?.id === id)
      : h(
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
    h("section", { class: "stack" }, h("h2", {}, "Matches"), history),
  );
}
