// The operators' notice, and whether it pauses new matches. An open socket tells it, and other pages ask.
import { api } from "../net/api.js";
import { Emitter } from "../shell/emitter.js";
import { currentPlayer, messages, onRefresh, session } from "./session.js";

/** @import { Notice } from "../net/protocol.js" */

const POLL_MS = 30_000;
/** A notice follows `hello`, so one that has not come by then was lifted. */
const AFTER_HELLO_MS = 3000;

/** @type {Notice["text"]} */
export let noticeText = null;
export let isPaused = false;
/** Also emitted when the server repeats it. @type {Emitter<void>} */
export const noticeChanged = new Emitter();

let liftTimer = 0;

/** @param {Notice} [notice] An older node has none. */
function set(notice) {
  clearTimeout(liftTimer);
  noticeText = notice?.text ?? null;
  isPaused = notice?.pause_matches ?? false;
  noticeChanged.emit();
}

/** An answer may be older than the socket's last word. @param {Notice} [notice] */
const setUnlessConnected = (notice) => session.connection === "open" || set(notice);

function ask() {
  if (session.connection !== "open" && !document.hidden && navigator.onLine)
    api.notice().then(setUnlessConnected, () => {});
}

export function followNotice() {
  messages.on((message) => {
    if (message.type === "notice") set(message);
    if (message.type === "hello" && noticeText) {
      clearTimeout(liftTimer);
      liftTimer = setTimeout(set, AFTER_HELLO_MS);
    }
  });
  onRefresh([], ({ notice }) => setUnlessConnected(notice));
  // The notice needs no store, so it can explain why the session does not load.
  currentPlayer().catch(ask);
  document.addEventListener("visibilitychange", ask);
  setInterval(ask, POLL_MS * (1 + Math.random()));
}
