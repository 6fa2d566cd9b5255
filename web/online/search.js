// The search for a ranked match. Every tab shows it, but only the one that began it renews a ticket that was lost.
import { Emitter } from "../shell/emitter.js";
import { toast } from "../shell/page.js";
import { firstNavigation } from "../shell/router.js";
import { tabStorage } from "../shell/storage.js";
import { invitation, invitationChanged } from "./invitation.js";
import { NOTICEABLE_MS, Resender } from "./resender.js";
import { isPaused, noticeChanged } from "./service-notice.js";
import { accountChanged, messages, session, sessionChanged, socket } from "./session.js";

/** After a longer break the player may no longer be there to play. */
export const SHORT_BREAK_MS = 20_000;

/**
 * @typedef {object} Claim This tab's right to renew the search.
 * @property {string | undefined} player
 * @property {string | null | undefined} lastMatch Another one means that they have played meanwhile.
 * @property {number} at When the search was last known to be wanted, by the wall clock.
 */

export const search = {
  /** Whether the server holds a ticket. */
  queued: false,
  /** Until the server confirms that the ticket is gone. */
  cancelling: false,
  isCancelSlow: false,
  since: performance.now(),
};
/** @type {Emitter<void>} */
export const searchChanged = new Emitter();

/** @type {Claim | null} */
let claim = null;
let breakTimer = 0;
let cancelTimer = 0;
/** The tab left the site during a search, and its player has yet to be told what became of it. */
let wasInterrupted = false;

export const isSearching = () => claim !== null || (search.queued && !search.cancelling);
export const waited = () => performance.now() - search.since;

const resender = new Resender({
  unanswered() {
    if (search.cancelling) return { type: "unqueue" };
    // An invitation that is still open could end the search.
    return claim && !search.queued && !isPaused && invitation.pending !== "uninvite" ? { type: "queue" } : null;
  },
  send: (message) => socket.send(message),
});

/** @param {Claim} held */
const breakLeft = (held) => Math.max(held.at, socket.heardAt) + SHORT_BREAK_MS - Date.now();

function changed() {
  clearTimeout(breakTimer);
  if (claim && session.connection !== "open") breakTimer = setTimeout(giveUp, breakLeft(claim));
  resender.update();
  searchChanged.emit();
}

/** @param {string} [notice] */
function end(notice) {
  if (notice) toast(notice);
  claim = null;
  search.queued = search.cancelling = false;
  changed();
}

/** With no socket, this tab cannot know whether the ticket is gone. */
const giveUp = () =>
  end("The connection was away too long. Your search has ended, unless another tab or device keeps it.");

export function startSearch() {
  if (!isSearching()) search.since = performance.now();
  claim = { player: session.player?.id, lastMatch: session.lastMatch, at: Date.now() };
  changed();
}

export function cancelSearch() {
  claim = null;
  search.cancelling = true;
  search.isCancelSlow = false;
  clearTimeout(cancelTimer);
  cancelTimer = setTimeout(() => {
    search.isCancelSlow = true;
    searchChanged.emit();
  }, NOTICEABLE_MS);
  changed();
}

/** @param {number} waitedMs */
function onQueued(waitedMs) {
  search.queued = true;
  search.since = performance.now() - waitedMs;
  changed();
}

/** A new socket has found no ticket. */
function onTicketLost() {
  const wasShown = isSearching() || wasInterrupted;
  if (!claim || session.match) return end(wasShown && !session.match ? "Your search has ended." : undefined);
  if (breakLeft(claim) < 0) return end("The connection was away too long. Your search has ended.");
  search.queued = search.cancelling = false;
  search.since = performance.now();
  changed();
}

messages.on((message) => {
  // First, so that a request which the old socket may have lost counts as new.
  if (message.type === "hello") resender.forgetSent();
  if (message.type === "queued") onQueued(message.waited_ms ?? 0);
  else if (message.type === "hello") {
    if (message.queued) onQueued(message.waited_ms ?? 0);
    else onTicketLost();
    wasInterrupted = false;
  } else if (message.type === "unqueued" && search.cancelling) {
    // The player may have asked for a new search meanwhile.
    search.queued = search.cancelling = false;
    changed();
  } else if (message.type === "unqueued" && search.queued) end("Your search has ended.");
  else if (message.type === "refused" && message.code === "cooling_down") end(message.message);
  if (message.type !== "hello") resender.handleMessage(message);
});

sessionChanged.on(() => {
  const hasPlayed = claim?.lastMatch !== undefined && claim.lastMatch !== session.lastMatch;
  if (session.match && search.cancelling && !claim) end("Your cancel came too late: an opponent had been found.");
  else if (session.match || (claim && (hasPlayed || claim.player !== session.player?.id))) end();
  else changed();
});
accountChanged.on(() => end());
invitationChanged.on(() => resender.update());
noticeChanged.on(changed);

// A reload keeps the claim. Any other way out of the page gives it up, since Back and a typed address are no request.
addEventListener("pagehide", () => {
  if (!claim) return;
  tabStorage.set("search", { ...claim, at: Math.max(claim.at, socket.heardAt) });
  claim = null;
  changed();
});
window.addEventListener("pageshow", ({ persisted }) => persisted && tabStorage.set("search", null));
{
  const left = /** @type {Claim | null} */ (tabStorage.get("search"));
  tabStorage.set("search", null);
  if (left && firstNavigation() === "reload" && breakLeft(left) > 0) claim = left;
  else wasInterrupted = left !== null;
  changed();
}
