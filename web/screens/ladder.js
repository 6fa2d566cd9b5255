// The ladders, by Elo and by trophies, a page at a time.
import { api } from "../net/api.js";
import { onAccountRevised } from "../online/account-messages.js";
import { leagueBadge } from "../online/leagues.js";
import { onNextResult } from "../online/results.js";
import { currentPlayer } from "../online/session.js";
import { plural, nameText, profileUrl } from "../shell/format.js";
import { setTitle } from "../shell/page.js";
import { redirect, showAgain, withNext } from "../shell/router.js";
import { h, linkButton } from "../ui/dom.js";

const PAGE_SIZE = 20;
const SCORES = { rating: "Elo", trophies: "Trophies" };

/** @param {import("../net/protocol.js").Profile} me @param {keyof typeof SCORES} by @param {number} total */
function ownRank(me, by, total) {
  const rank = me.rank?.[by];
  if (me.bot) return h("p", { class: "own-rank" }, "This account is a program, and so is off the ladders.");
  if (me.guest) {
    const signUp = h("a", { href: withNext("/sign-up") }, "Sign up");
    return h("p", { class: "own-rank" }, "Guests are off the ladders. ", signUp, " to play ranked matches.");
  }
  if (!rank) return h("p", { class: "own-rank" }, "Finish a ranked match to take your place here.");
  const score = by === "rating" ? `${me.rating} Elo` : plural(me.trophies, "trophy", "trophies");
  return h(
    "p",
    { class: "own-rank" },
    "You are ",
    h("a", { href: `/ladder?${new URLSearchParams({ by, player: me.name })}` }, `#${rank}`),
    ` of ${total.toLocaleString("en")}, with ${score}.`,
  );
}

/** @type {import("../shell/router.js").Screen} */
export default async function ladder({ query, signal }) {
  const by = query.get("by") === "trophies" ? "trophies" : "rating";
  const asked = Math.min(1e6, Math.max(1, Number.parseInt(query.get("page") ?? "") || 1));
  const sought = query.get("player");
  const [{ players, total, offset }, me] = await Promise.all([
    api.ladder(by, PAGE_SIZE, (asked - 1) * PAGE_SIZE, sought),
    currentPlayer().then((player) => player && api.player(player.name)),
  ]);
  if (signal.aborted) return null;
  // A node of the first release gives no offset.
  const page = offset === undefined ? asked : Math.floor(offset / PAGE_SIZE) + 1;
  const pages = Math.max(1, Math.ceil(total / PAGE_SIZE));
  /** @param {number} number */
  const pageUrl = (number) => `/ladder?by=${by}&page=${number}`;
  if (page > pages) return redirect(pageUrl(pages));
  setTitle("Ladder");
  onNextResult(showAgain, signal);
  onAccountRevised(showAgain, signal);

  /** @param {string} score */
  const columnClass = (score) => ({ class: score === by ? "score" : "minor" });
  const head = h(
    "tr",
    {},
    ["Rank", "Player", "League"].map((title) => h("th", {}, title)),
    Object.entries(SCORES).map(([score, title]) => h("th", columnClass(score), title)),
    h("th", { class: "minor" }, "Won–lost"),
  );
  const rows = players.map((player) =>
    h(
      "tr",
      { "aria-current": player.id === me?.id && "true", "data-reveal": player.name === sought },
      h("td", {}, player.rank),
      h(
        "td",
        {},
        h("a", { href: profileUrl(player.name), "data-focus": player.name === sought }, nameText(player)),
        player.id === me?.id && " (you)",
      ),
      h("td", {}, leagueBadge(player.league)),
      h("td", columnClass("rating"), player.rating),
      h("td", columnClass("trophies"), player.trophies),
      h("td", { class: "minor" }, `${player.wins}–${player.losses}`),
    ),
  );
  const tabs = Object.entries(SCORES).map(([score, title]) =>
    h("a", { href: `/ladder?by=${score}`, "aria-current": score === by && "page" }, title),
  );
  /** @param {string} label @param {number} number */
  const pageButton = (label, number) =>
    number >= 1 && number <= pages
      ? linkButton(label, pageUrl(number))
      : h("button", { class: "button", disabled: true }, label);
  const empty = h(
    "div",
    { class: "card centred" },
    h("p", { class: "soft" }, "Nobody has finished a ranked match yet. First place is free."),
    h("div", { class: "row" }, linkButton("Find a Match", "/search", "primary")),
  );

  return h(
    "div",
    { class: "page medium" },
    h("div", { class: "row apart" }, h("h1", {}, "Ladder"), h("nav", { class: "tabs", "aria-label": "Ladders" }, tabs)),
    me && total > 0 && ownRank(me, by, total),
    total
      ? h("div", { class: "card flush" }, h("table", { class: "ladder" }, h("thead", {}, head), h("tbody", {}, rows)))
      : empty,
    pages > 1 &&
      h(
        "nav",
        { class: "row apart", "aria-label": "Pages" },
        pageButton("Previous", page - 1),
        h("span", { class: "soft" }, `Page ${page} of ${pages}`),
        pageButton("Next", page + 1),
      ),
  );
}
