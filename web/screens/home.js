// Home: the ways to start a game, how many are playing, and the best matches to watch.
import { Board, piecesAfter } from "../board/board.js";
import { api } from "../net/api.js";
import { leagueBadge } from "../online/leagues.js";
import { session, sessionChanged } from "../online/session.js";
import { every } from "../shell/emitter.js";
import { redirect } from "../shell/router.js";
import { counted, nameText, profileUrl } from "../shell/words.js";
import { h, linkButton, refiller, setText } from "../ui/dom.js";

/** @import { Match, Player } from "../net/protocol.js" */

const LOBBY_MS = 5000;
const PICTURE = "e2 e8 e3 e7 e4 e6 d3h e4h d4 c4h f6h b4v d6h f5 c5v g3v".split(" ");
const DOORS = [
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
  const [watch, against] = ["Watch", "against"].map((word) => h("span", { class: "unseen" }, word));
  board.root.ariaHidden = "true";
  const root = h("a", { class: "live-match", href: `/match/${match}` }, watch, second, board.root, against, first);
  return { root, board };
}

/** The live matches. A tile lasts as long as its match is listed, so that its pawns glide and its focus stays. */
function liveMatches() {
  const list = h("div", { class: "tiles" });
  const root = h("section", { class: "stack", hidden: true }, h("h2", {}, "Playing now"), list);
  const showList = refiller(list);
  /** @type {Map<string, ReturnType<typeof liveMatch>>} */
  let tiles = new Map();

  /** @param {Match[]} matches */
  function update(matches) {
    tiles = new Map(matches.map((match) => [match.match, tiles.get(match.match) ?? liveMatch(match)]));
    for (const { match, actions, turn } of matches) tiles.get(match)?.board.set({ ...piecesAfter(actions), turn });
    showList([...tiles.keys()], () => [...tiles.values()].map((tile) => tile.root));
    root.hidden = !matches.length;
  }
  return { root, update };
}

/** @param {Player} player */
const standing = ({ name, league, rating, trophies }) =>
  h(
    "a",
    { class: "standing", href: profileUrl(name) },
    leagueBadge(league),
    ` · ${rating} Elo · ${counted(trophies, "trophy", "trophies")}`,
  );

/** @type {import("../shell/router.js").Screen} */
export default function home({ signal, arrival }) {
  // Opening the site during a match shows the match; coming Home from it on purpose does not.
  const resumes = () => arrival === "load" && session.match;
  if (resumes()) return redirect(`/match/${session.match}`);

  const buttons = h("div", { class: "row" });
  const pulse = h("p", { class: "pulse" });
  const me = h("p");
  const live = liveMatches();
  const [showButtons, showMe] = [refiller(buttons), refiller(me)];

  function offer() {
    showMe(session.player, () => [session.player && standing(session.player)]);
    showButtons(session.match, () => [
      session.match
        ? linkButton("Return to your match", `/match/${session.match}`, "primary large")
        : linkButton("Find a Match", "/search", "primary large"),
      linkButton("Practice", "/practice", "large"),
      !session.match && linkButton("Play a friend", "/friend", "large"),
    ]);
  }

  async function look() {
    if (document.hidden) return;
    const lobby = await api.lobby().catch(() => null);
    if (!lobby) return setText(pulse, "");
    const searching = lobby.searching ? ` · ${lobby.searching.toLocaleString("en")} searching` : "";
    setText(pulse, `${counted(lobby.playing, "player")} in a match${searching}`);
    live.update(lobby.matches);
  }

  offer();
  look();
  every(LOBBY_MS, look, signal);
  document.addEventListener("visibilitychange", look, { signal });
  sessionChanged.on(() => (resumes() && !session.hellos ? redirect(`/match/${session.match}`) : offer()), signal);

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
        h("div", { class: "row footnotes" }, pulse, me),
      ),
      new Board({ ...piecesAfter(PICTURE), last: null }).root,
    ),
    live.root,
    h(
      "div",
      { class: "doors" },
      DOORS.map(([href, title, text]) =>
        h("a", { class: "card door", href }, h("h2", {}, title), h("p", { class: "soft" }, text)),
      ),
    ),
  );
}
