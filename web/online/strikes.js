// The player's strikes, and how long the queue is closed to them.
import { Emitter } from "../shell/emitter.js";
import { accountChanged, messages, onRefresh, refreshSoon } from "./session.js";

/** @import { Strikes } from "../net/protocol.js" */

/** @type {Strikes | null} */
export let strikes = null;
/** Also emitted when the queue opens again. @type {Emitter<void>} */
export const strikesChanged = new Emitter();

let closedUntil = 0;
let timer = 0;

export const coolDownLeft = () => Math.max(0, closedUntil - Date.now());

/** @param {Strikes | null} latest @param {number} coolDownMs */
function set(latest, coolDownMs) {
  strikes = latest;
  closedUntil = coolDownMs && Date.now() + coolDownMs;
  clearTimeout(timer);
  if (coolDownMs) timer = setTimeout(set, coolDownMs, latest, 0);
  strikesChanged.emit();
}

// Every tab asks for the session when a match ends.
onRefresh([], (answer) => set(answer.strikes ?? null, answer.strikes?.cool_down_ms ?? 0));
accountChanged.on(() => set(null, 0));
messages.on((message) => {
  if (message.type !== "refused" || message.code !== "cooling_down") return;
  set(strikes, message.retry_in_ms ?? 0);
  refreshSoon();
});
