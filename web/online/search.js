// The search for a ranked match. It survives navigation, reloads and reconnections: requests are resent until answered.
import { Emitter } from "../shell/emitter.js";
import { toast } from "../shell/page.js";
import { tabStorage } from "../shell/storage.js";
import { messages, session, sessionChanged, socket } from "./session.js";

const RETRY_MS = 2000;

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
let timer = 0;

export const waited = () => performance.now() - search.since;

function sendUntilAnswered() {
  clearTimeout(timer);
  if (cancelling) socket.send({ type: "unqueue" });
  else if (search.wanted && !search.queued) socket.send({ type: "queue" });
  else return;
  timer = setTimeout(sendUntilAnswered, RETRY_MS);
}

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
  sendUntilAnswered();
}

export function cancelSearch() {
  cancelling = true;
  setWanted(false);
  sendUntilAnswered();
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
    sendUntilAnswered();
  } else if (message.type === "unqueued") {
    const endedByServer = search.queued && search.wanted && !cancelling;
    search.queued = cancelling = false;
    if (endedByServer) {
      setWanted(false);
      toast("Your search has ended.");
    } else sendUntilAnswered();
  }
});

sessionChanged.on(() => {
  const over = session.match || (!session.player && session.connection === "closed");
  if (!over) return;
  search.queued = cancelling = false;
  if (search.wanted) setWanted(false);
});
