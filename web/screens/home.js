// Home: the ways to start a game, how many are playing, and the best matches to watch.
import { Board, piecesAfter } from "../board/board.js";
import { api } from "../net/api.js";
import { backoff, isBusy, sleep } from "../net/retry.js";
import { leagueBadge } from "../online/leagues.js";
import { session, sessionChanged } from "../online/session.js";
import { strikeNotice } from "../online/strike-notice.js";
import { coolDownLeft, strikesChanged } from "../online/strikes.js";
import { plural, nameText, profileUrl } from "../shell/format.js";
import { redirect } from "../shell/router.js";
import { h, holdPresses, linkButton, keyedFill, setText } from "../ui/dom.js";

/** @import { Match, Player } from "../net/protocol.js" */

const LOBBY_POLL_MS = 5000;
const HERO_ACTIONS = "e2 e8 e3 e7 e4 e6 d3h e4h d4 c4h f6h b4v d6h f5 c5v g3v".split(" ");
const FEATURES = [
  ["/learn", "Learn in two minutes", "The rules on small boards to try, then strategy and the named openings."],
  ["/review", "Review a game", "See where the race turned, and what would have been better."],
  ["/ladder", "Climb the ladder", "Win ranked matches for Elo and trophies, from Wood up to Diamond."],
];

/** @param {Match} match */
function liveMatch({ match, players, actions }) {
  const [first, second] = players.map((player) =>
    h("p", {}, nameText(player), " ", h("span", { class: "soft" }, player.rating)),
  );
  const board = new Board(piecesAfter(actions));
  const [watch, against] = ["Watch", "against"].map((word) => h("span", { class: "sr-only" }, word));
  board.root.ariaHidden = "true";
  const root = h("a", { class: "live-match", href: `/match/${match}` }, watch, second, board.root, against, first);
  return { root, board };
}

/** The live matches. A listed match keeps its element, so that its pawns animate and it keeps the focus. */
function liveMatches() {
  const list = h("div", { class: "tiles" });
  const root = h("section", { class: "stack", hidden: true }, h("h2", {}, "Playing now"), list);
  const showList = keyedFill(list);
  /** @type {Map<string, ReturnType<typeof liveMatch>>} */
  let tiles = new Map();

  /** @param {Match[]} matches */
  function update(matches) {
    tiles = new Map(
      matches.map((match) => {
        // A moderator can change or hide a name in mid-match.
        const key = JSON.stringify([match.match, match.players]);
        const tile = tiles.get(key) ?? liveMatch(match);
        tile.board.set({ ...piecesAfter(match.actions), turn: match.turn });
        return [key, tile];
      }),
    );
    showList([...tiles.keys()], () => {
      if (list.childElementCount) holdPresses(list);
      return [...tiles.values()].map((tile) => tile.root);
    });
    root.hidden = !matches.length;
  }
  return { root, update };
}

/** @param {Player} player */
const ratingLink = ({ name, league, rating, trophies }) =>
  h(
    "a",
    { class: "rating-link", href: profileUrl(name) },
    leagueBadge(league),
    ` · ${rating} Elo · ${plural(trophies, "trophy", "trophies")}`,
  );

/** @param {Player} player */
const guestLine = ({ name }) => [`Playing as ${name}. `, h("a", { href: "/sign-up" }, "Sign up to keep your matches")];

/** @type {import("../shell/router.js").Screen} */
export default function home({ signal, navigation }) {
  // Opening the site during a match shows the match; coming Home from it on purpose does not.
  const resumes = () => (navigation === "load" || navigation === "reload") && session.match;
  if (resumes()) return redirect(`/match/${session.match}`);

  const buttons = h("div", { class: "row" });
  const activity = h("p", { class: "activity" });
  const me = h("p", { class: "soft" });
  const live = liveMatches();
  const [showButtons, showMe] = [keyedFill(buttons), keyedFill(me)];

  const notice = strikeNotice(signal);
  const findButton = () =>
    coolDownLeft()
      ? h(
          "button",
          { class: "button primary large", "aria-disabled": "true", "aria-describedby": notice.id },
          "Find a Match",
        )
      : linkButton("Find a Match", "/search", "primary large");
  const layout = () => String([session.match, notice.hidden]);
  let shownLayout = layout();

  function render() {
    const { player } = session;
    showMe(player, () => [player && (player.guest ? guestLine : ratingLink)(player)]);
    if (buttons.isConnected && layout() !== shownLayout) holdPresses(buttons);
    shownLayout = layout();
    showButtons([session.match, coolDownLeft() > 0], () => [
      session.match ? linkButton("Return to your match", `/match/${session.match}`, "primary large") : findButton(),
      linkButton("Practice", "/practice", "large"),
      !session.match && linkButton("Play a friend", "/friend", "large"),
    ]);
  }

  let failures = 0;
  let retryInMs = 0;

  async function refreshLobby() {
    if (document.hidden) return;
    const lobby = await api.lobby().catch((error) => {
      failures++;
      retryInMs = error.retryInMs;
      setText(activity, isBusy(error) ? "The server is busy." : "");
    });
    if (!lobby) return;
    failures = 0;
    const searching = lobby.searching ? ` · ${lobby.searching.toLocaleString("en")} searching` : "";
    setText(activity, `${plural(lobby.playing, "player")} in a match${searching}`);
    live.update(lobby.matches);
  }

  async function pollLobby() {
    while (!signal.aborted) {
      await refreshLobby();
      await sleep(failures ? backoff(failures, Math.max(LOBBY_POLL_MS, retryInMs)) : LOBBY_POLL_MS);
    }
  }

  render();
  pollLobby();
  strikesChanged.on(render, signal);
  document.addEventListener("visibilitychange", refreshLobby, { signal });
  sessionChanged.on(() => (resumes() && !session.hellos ? redirect(`/match/${session.match}`) : render()), signal);

  const lead = "Two pawns, twenty barricades, and no luck. The first to reach the far side wins.";
  return h(
    "div",
    { class: "page" },
    h(
      "section",
      { class: "hero" },
      h(
        "div",
        { class: "stack" },
        h("h1", {}, "Race across. ", h("span", {}, "Stand in their way.")),
        h("p", { class: "lead" }, lead),
        buttons,
        notice,
        h("div", { class: "row footnotes" }, activity, me),
      ),
      new Board({ ...piecesAfter(HERO_ACTIONS), last: null }).root,
    ),
    live.root,
    h(
      "div",
      { class: "features" },
      FEATURES.map(([href, title, text]) =>
        h("a", { class: "card feature", href }, h("h2", {}, title), h("p", { class: "soft" }, text)),
      ),
    ),
  );
}
