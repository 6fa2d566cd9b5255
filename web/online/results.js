// The result of the player's last match, until this device has shown it to them.
import { api, keepTrying } from "../net/api.js";
import { Emitter } from "../shell/emitter.js";
import { isAboutToReload } from "../shell/router.js";
import { deviceStorage } from "../shell/storage.js";
import { ownMatch, ownMatchChanged } from "./own-match.js";
import { session, sessionChanged } from "./session.js";

/** @import { Match } from "../net/protocol.js" */

/** @type {Match | null} */
export let unseenResult = null;
/** @type {Emitter<void>} */
export const unseenResultChanged = new Emitter();

/** @type {{id: string | null, loading: AbortController}} */
let latest = { id: null, loading: new AbortController() };

const seenKey = () => `seen-result ${session.player?.id}`;

/** @param {Match | null} match */
function set(match) {
  unseenResult = match;
  unseenResultChanged.emit();
}

/** Keeps later visits from announcing it again. A hidden tab has shown nothing, and a reload would cut it short. */
export function markResultSeen() {
  if (latest.id && !document.hidden && !isAboutToReload()) deviceStorage.set(seenKey(), latest.id);
}

export function dismissResult() {
  latest.loading.abort();
  if (unseenResult) set(null);
}

/** For a screen that shows the player's standing. @param {() => void} listener @param {AbortSignal} signal */
export function onNextResult(listener, signal) {
  const { lastMatch } = session;
  sessionChanged.on(() => session.lastMatch && session.lastMatch !== lastMatch && listener(), signal);
}

/** For a screen that shows this match's result itself. @param {string} id @param {AbortSignal} signal */
export function showsResult(id, signal) {
  function check() {
    if (id !== latest.id) return;
    markResultSeen();
    dismissResult();
  }
  check();
  unseenResultChanged.on(check, signal);
  document.addEventListener("visibilitychange", check, { signal });
}

sessionChanged.on(() => {
  const id = (!session.match && session.lastMatch) || null;
  if (id === latest.id) return;
  dismissResult();
  latest = { id, loading: new AbortController() };
  // The socket tells the result of a match that this tab was following.
  if (!id || deviceStorage.get(seenKey()) === id || ownMatch?.match.match === id) return;
  const { signal } = latest.loading;
  const load = () => api.match(id).then((match) => !signal.aborted && match?.result && set(match));
  keepTrying(load, signal).catch(() => {});
});

/** @type {string | null} */
let announced = null;
ownMatchChanged.on(() => {
  const match = ownMatch?.match;
  if (!match?.result || match.match === announced || session.match) return;
  announced = match.match;
  if (match.match === session.lastMatch) set(match);
});
