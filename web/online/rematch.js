// The one rematch offer that can be open, and who made it.
import { Emitter } from "../shell/emitter.js";
import { messages, session, socket } from "./session.js";

/** @type {{match: string | null, by: "me" | "them" | null}} */
export const rematch = { match: null, by: null };
/** @type {Emitter<void>} */
export const rematchChanged = new Emitter();

/** @param {string | null} match @param {typeof rematch.by} by */
function set(match, by) {
  Object.assign(rematch, { match, by });
  rematchChanged.emit();
}

/** Offers a rematch, or accepts the opponent's offer. @param {string} match */
export const offerRematch = (match) => socket.send({ type: "rematch", match });

/** Withdraws or declines the offer on this match, if there is one. @param {string} match */
export function dropRematch(match) {
  if (rematch.match !== match) return;
  socket.send({ type: "unrematch", match });
  set(null, null);
}

messages.on((message) => {
  if (message.type === "rematch_offered") set(message.match, "them");
  else if (message.type === "rematch_pending") set(message.match, "me");
  else if (message.type === "hello" || (message.type === "state" && session.match)) set(null, null);
  else if (message.type === "rematch_withdrawn" && message.match === rematch.match) set(null, null);
});
