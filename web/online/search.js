// The search for a ranked match. It survives navigation, reloads and reconnections: requests are resent until answered.
import { Emitter } from "../shell/emitter.js";
import { toast } from "../shell/page.js";
import { tabStorage } from "../shell/storage.js";
import { Resender } from "./resender.js";
import { messages, session, sessionChanged, socket } from "./session.js";

export const search = {
  wanted: tabStorage.get("searching") === true,
  /** Whether the server holds a ticket. */
  queued: false,
  since: performance.now(),
};
/** @type {Emitter<void>} */
export const searchChanged = new Emitter();

// Set until the server confirms that the ticket is gone, so that a late `queued` does not restart the search.
let cancelling = false;

export const waited = () => performance.now() - search.since;

const resender = new Resender({
  unanswered: () => (cancelling ? { type: "unqueue" } : search.wanted && !search.queued ? { type: "queue" } : null),
  send: (message) => socket.send(message),
});

/** @param {boolean} wanted */
function setWanted(wanted) {
  search.wanted = wanted;
  tabStorage.set("searching", wanted);
  searchChanged.emit();
}

export function startSearch() {
  if (search.wanted) return;
  search.since = performance.now();
  setWanted(true);
  resender.update();
}

export function cancelSearch() {
  cancelling = true;
  setWanted(false);
  resender.update();
}

/** @param {number} waitedMs */
function onQueued(waitedMs) {
  search.queued = true;
  if (cancelling) return;
  search.since = performance.now() - waitedMs;
  setWanted(true);
}

messages.on((message) => {
  if (message.type === "queued") onQueued(message.waited_ms ?? 0);
  else if (message.type === "hello") {
    if (message.queued) onQueued(message.waited_ms ?? 0);
    else {
      search.queued = cancelling = false;
      search.since = performance.now();
    }
  } else if (message.type === "unqueued") {
    const endedByServer = search.queued && search.wanted && !cancelling;
    search.queued = cancelling = false;
    if (endedByServer) {
      setWanted(false);
      toast("Your search has ended.");
    }
  }
  resender.handleMessage(message);
});

sessionChanged.on(() => {
  const over = session.match || (!session.player && session.connection === "closed");
  if (!over) return;
  search.queued = cancelling = false;
  if (search.wanted) setWanted(false);
  resender.update();
});
