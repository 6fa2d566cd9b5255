// Searching: the time waited, the Elo window as it widens, and practice for a long wait.
import { waitingPawns } from "../board/pieces.js";
import { api, keepTrying } from "../net/api.js";
import { cancelSearch, search, searchChanged, startSearch, waited } from "../online/search.js";
import { session, currentPlayer } from "../online/session.js";
import { every } from "../shell/emitter.js";
import { clock } from "../shell/format.js";
import { announce, cardPage, setTitle } from "../shell/page.js";
import { preload, redirect, signInFirst } from "../shell/router.js";
import { button, h, linkButton, setText } from "../ui/dom.js";

const LONG_WAIT_MS = 20_000;
const LOWEST_ELO = 100;

/** @type {import("../shell/router.js").Screen} */
export default async function searching({ signal, navigation }) {
  const player = await currentPlayer();
  if (signal.aborted) return null;
  if (!player) return signInFirst();
  if (session.match) return redirect(`/match/${session.match}`);
  // The Back button must not put anybody into a ranked match.
  if (navigation === "history" && !search.wanted) return redirect("/");
  setTitle("Searching");
  startSearch();
  searchChanged.on(() => search.wanted || session.match || !session.player || redirect("/"), signal);
  // Fetched while we wait, so that the board shows as soon as a match starts.
  preload("/match/any");

  /** @type {import("../net/protocol.js").Lobby["window"] | null} */
  let ratingWindow = null;
  const stopwatch = h("p", { class: "stopwatch numeric", role: "timer" });
  const range = h("p", { class: "soft numeric" }, "Looking for an opponent near your rating");
  const bar = h("div");
  const longWaitText = "Nobody near your rating is here yet. Your search goes on while you warm up.";
  const offer = h(
    "div",
    { class: "offer stack", hidden: true },
    h("p", {}, longWaitText),
    linkButton("Practice while you wait", "/practice", "primary"),
  );

  function tick() {
    setText(stopwatch, clock(waited()));
    if (offer.hidden && waited() >= LONG_WAIT_MS) {
      offer.hidden = false;
      announce(longWaitText);
    }
    if (!ratingWindow || !session.player) return;
    const { rating } = session.player;
    const reach = Math.round(ratingWindow.start + ratingWindow.per_sec * Math.floor(waited() / 1000));
    setText(range, `Opponents rated ${Math.max(LOWEST_ELO, rating - reach)} to ${rating + reach}`);
    bar.style.width = `${100 * (1 - Math.exp(-reach / 700))}%`;
  }
  bar.style.width = "0";
  tick();
  every(250, tick, signal);
  keepTrying(async () => (ratingWindow = (await api.lobby()).window), signal).catch(() => {});

  return cardPage(
    waitingPawns(),
    "Finding you a match",
    stopwatch,
    h("div", { class: "meter outward" }, bar),
    range,
    offer,
    h("div", { class: "row" }, button("Cancel", cancelSearch)),
  );
}
