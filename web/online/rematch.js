// The one rematch offer that can be open, and who made it.
import { isBusy } from "../net/retry.js";
import { Emitter } from "../shell/emitter.js";
import { Resender } from "./resender.js";
import { messages, session, socket } from "./session.js";

/** @type {{match: string | null, by: "me" | "them" | null}} */
export const rematch = { match: null, by: null };
/** @type {Emitter<void>} */
export const rematchChanged = new Emitter();

/** @type {{type: "rematch" | "unrematch", match: string} | null} */
let request = null;
const resender = new Resender({
  unanswered: () => request,
  send: (message) => socket.send(message),
  silent() {
    // It gets no answer when there was no offer left to end.
    if (request?.type === "unrematch") request = null;
  },
});

/** @param {string | null} match @param {typeof rematch.by} by */
function set(match, by) {
  Object.assign(rematch, { match, by });
  rematchChanged.emit();
}

/** Offers a rematch, or accepts the opponent's offer. @param {string} match */
export function offerRematch(match) {
  request = { type: "rematch", match };
  resender.update();
}

/** Withdraws or declines the offer on this match, if there is one or may be. @param {string} match */
export function dropRematch(match) {
  if (rematch.match !== match && request?.match !== match) return;
  request = { type: "unrematch", match };
  resender.update();
  set(null, null);
}

/** Whether the request needs no repeat after this message. @param {import("../net/protocol.js").ServerMessage} message */
function settlesRequest(message) {
  if (session.match) return true;
  if (!request || !("match" in message) || message.match !== request.match) return false;
  if (message.type === "refused") return !isBusy(message);
  // A repeated `unrematch` must not decline a new offer.
  const answer = request.type === "rematch" ? "rematch_pending" : "rematch_offered";
  return message.type === answer || message.type === "rematch_withdrawn";
}

messages.on((message) => {
  if (message.type === "rematch_offered") set(message.match, "them");
  else if (message.type === "rematch_pending") set(message.match, "me");
  else if (message.type === "hello" || (message.type === "state" && session.match)) set(null, null);
  else if (message.type === "rematch_withdrawn" && message.match === rematch.match) set(null, null);
  if (settlesRequest(message)) request = null;
  resender.handleMessage(message);
});
