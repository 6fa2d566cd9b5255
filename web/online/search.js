// The search for a ranked match. It outlives screens, reloads and sockets: the wish is repeated until it is met.
import { Channel } from "../shell/channel.js";
import { toast } from "../shell/page.js";
import { inTab } from "../shell/storage.js";
import { messages, session, sessionChanged, socket } from "./session.js";

const REPEAT_MS = 2000;

export const search = {
  wanted: inTab.get("searching") === true,
  /** Whether the server holds a ticket. */
  queued: false,
  since: performance.now(),
};
/** @type {Channel<void>} */
export const searchChanged = new Channel();

// Set until the server confirms that the ticket is gone, so that a late `queued` does not revive the search.
let cancelling = false;
let timer = 0;

export const waited = () => performance.now() - search.since;

function insist() {
  clearTimeout(timer);
  if (cancelling) socket.send({ type: "unqueue" });
  else if (search.wanted && !search.queued) socket.send({ type: "queue" });
  else return;
  timer = setTimeout(insist, REPEAT_MS);
}

/** @param {boolean} wanted */
function want(wanted) {
  search.wanted = wanted;
  inTab.set("searching", wanted);
  searchChanged.emit();
}

export function startSearch() {
  if (search.wanted) return;
  search.since = performance.now();
  want(true);
  insist();
}

export function cancelSearch() {
  cancelling = true;
  want(false);
  insist();
}

/** @param {number} waitedMs */
function ticketStands(waitedMs) {
  search.queued = true;
  if (cancelling) return;
  search.since = performance.now() - waitedMs;
  want(true);
}

messages.on((message) => {
  if (message.type === "queued") ticketStands(message.waited_ms ?? 0);
  else if (message.type === "hello") {
    if (message.queued) ticketStands(message.waited_ms ?? 0);
    else {
      search.queued = cancelling = false;
      search.since = performance.now();
    }
    insist();
  } else if (message.type === "unqueued") {
    const surprise = search.queued && search.wanted && !cancelling;
    search.queued = cancelling = false;
    if (surprise) {
      want(false);
      toast("Your search has ended.");
    } else insist();
  }
});

sessionChanged.on(() => {
  const over = session.match || (!session.player && session.link === "closed");
  if (!over) return;
  search.queued = cancelling = false;
  if (search.wanted) want(false);
});
