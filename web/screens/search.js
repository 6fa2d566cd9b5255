// Searching: the time waited, the Elo window as it widens, and practice for a long wait.
import { waitingPawns } from "../board/pieces.js";
import { api, keepTrying } from "../net/api.js";
import { invitation, withdrawInvitation } from "../online/invitation.js";
import {
  cancelSearch,
  isSearching,
  search,
  searchChanged,
  SHORT_BREAK_MS,
  startSearch,
  waited,
} from "../online/search.js";
import { isPaused } from "../online/service-notice.js";
import { session, currentPlayer } from "../online/session.js";
import { coolDownLeft } from "../online/strikes.js";
import { every } from "../shell/emitter.js";
import { clock, duration } from "../shell/format.js";
import { canOfferNotifications, notificationOffer } from "../shell/notification-offer.js";
import { announce, cardPage, messagePage, setTitle, toast } from "../shell/page.js";
import { isAskedFor, preload, redirect, showAgain, signInFirst, withNext } from "../shell/router.js";
import { button, h, linkButton, setText } from "../ui/dom.js";

const LONG_WAIT_MS = 20_000;
const LOWEST_ELO = 100;
const TITLE = "Finding you a match";
const WARM_UP = "Your search goes on while you warm up.";
const PAUSED_OFFER = "Your search goes on by itself when the pause ends. Practice is still open.";

function invitationInTheWay() {
  function searchInstead() {
    withdrawInvitation();
    startSearch();
    showAgain();
  }
  return messagePage(
    "Your invitation is open",
    "A friend who opened it would take you out of the search. Once withdrawn, its link no longer works.",
    button("Withdraw it and search", searchInstead, "primary"),
    linkButton("Keep it", "/friend"),
  );
}

/** @type {import("../shell/router.js").Screen} */
export default async function searching({ signal, navigation, askedAt }) {
  const player = await currentPlayer();
  if (signal.aborted) return null;
  if (!player) return signInFirst();
  if (session.match) return redirect(`/match/${session.match}`);
  if (player.guest) return redirect(isAskedFor(navigation) ? withNext("/sign-up", "/search") : "/");
  // Neither Back nor a tab that is restored may put anybody into a ranked match.
  if (isAskedFor(navigation)) {
    if (Date.now() - askedAt > SHORT_BREAK_MS) {
      toast("Your search did not start: the connection was away too long.");
      return redirect("/");
    }
    // Home says why, and counts down.
    if (coolDownLeft()) {
      toast(`Find a Match is closed to you for another ${duration(coolDownLeft())}.`);
      return redirect("/");
    }
    if (invitation.id && invitation.pending !== "uninvite") return invitationInTheWay();
    startSearch();
  } else if (!isSearching()) return redirect("/");
  setTitle("Searching");
  searchChanged.on(() => isSearching() || session.match || !session.player || redirect("/"), signal);
  // Fetched while we wait, so that the board shows as soon as a match starts.
  preload("/match/any");

  /** @type {import("../net/protocol.js").Lobby["window"] | null} */
  let ratingWindow = null;
  const stopwatch = h("p", { class: "stopwatch numeric", role: "timer" });
  const range = h("p", { class: "soft numeric" });
  const bar = h("div");
  const longWaitText = `Nobody near your rating is here yet. ${WARM_UP}`;
  const offerText = h("p");
  const offer = h(
    "div",
    { class: "offer stack", hidden: true },
    offerText,
    linkButton("Practice while you wait", "/practice", "primary"),
  );

  function tick() {
    setText(stopwatch, clock(waited()));
    setText(heading, isPaused ? "New matches are paused" : TITLE);
    const offered = isPaused ? PAUSED_OFFER : search.queued && waited() >= LONG_WAIT_MS ? longWaitText : "";
    if (offered && offered !== offerText.textContent) announce(offered);
    setText(offerText, offered || (offerText.textContent === longWaitText ? longWaitText : WARM_UP));
    // Once shown it stays, so that its button does not go from under a finger.
    offer.hidden &&= !offered;
    if (isPaused) return setText(range, search.queued ? "You keep your place" : "Waiting to join the queue");
    if (!search.queued || session.connection !== "open") return setText(range, "Joining the queue…");
    if (!ratingWindow || !session.player) return setText(range, "Looking for an opponent near your rating");
    const { rating } = session.player;
    const reach = Math.round(ratingWindow.start + ratingWindow.per_sec * Math.floor(waited() / 1000));
    setText(range, `Opponents rated ${Math.max(LOWEST_ELO, rating - reach)} to ${rating + reach}`);
    bar.style.width = `${100 * (1 - Math.exp(-reach / 700))}%`;
  }
  bar.style.width = "0";
  keepTrying(async () => (ratingWindow = (await api.lobby()).window), signal).catch(() => {});

  const page = cardPage(
    waitingPawns(),
    TITLE,
    stopwatch,
    h("div", { class: "meter outward" }, bar),
    range,
    h("div", { class: "row" }, button("Cancel", cancelSearch)),
    // Last, so that nothing moves when it appears.
    offer,
  );
  const heading = /** @type {HTMLElement} */ (page.querySelector("h1"));
  tick();
  every(250, tick, signal);
  searchChanged.on(tick, signal);
  if (canOfferNotifications()) page.append(notificationOffer());
  return page;
}
