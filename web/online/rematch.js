// The rematch of the player's last match: who offers it, and what became of the offer.
import { isBusy } from "../net/retry.js";
import { Emitter } from "../shell/emitter.js";
import { toast } from "../shell/page.js";
import { Resender } from "./resender.js";
import { noticeChanged } from "./service-notice.js";
import { accountChanged, messages, onRefresh, refreshSoon, session, socket } from "./session.js";

/** @import { ServerMessage } from "../net/protocol.js" */
/**
 * @typedef {"sending" | "offered" | "received" | "absent"} Open While "absent", the offer waits for a lost opponent.
 * @typedef {"declined" | "withdrawn" | "left" | "moved_on" | "ended" | "refused"} Closed
 */

/** Long enough for a reload, or a change of network. */
const ABSENCE_MS = 20_000;

/** @type {{match: string | null, state: Open | Closed | null, refusal: string}} */
export const rematch = { match: null, state: null, refusal: "" };
/** @type {Emitter<void>} */
export const rematchChanged = new Emitter();

/** The server ends an offer when either player's socket goes. The tab that made it then makes it again. */
let isMine = false;
let offeredAt = 0;
let absentUntil = 0;
/** @type {{type: "rematch" | "unrematch", match: string} | null} */
let request = null;
const resender = new Resender({
  unanswered: () => request,
  send: (message) => socket.send(message),
  silent() {
    // It gets no answer when there was no offer left to end.
    if (request?.type === "unrematch" && session.connection === "open") request = null;
  },
});

export const isOffering = () => ["sending", "offered", "absent"].includes(rematch.state ?? "");
const isOpen = () => isOffering() || rematch.state === "received";

/** @param {string | null} match @param {typeof rematch.state} state */
function set(match, state) {
  Object.assign(rematch, { match, state });
  isMine &&= isOffering();
  if (match && (state === "sending" || state === "absent")) request = { type: "rematch", match };
  else if (request?.type === "rematch") request = null;
  rematchChanged.emit();
}

/** Offers a rematch, or accepts the opponent's offer. @param {string} match */
export function offerRematch(match) {
  if (rematch.match === match && isOffering()) return;
  isMine = true;
  offeredAt = Date.now();
  set(match, "sending");
  resender.update();
}

/** Withdraws or declines the open offer. */
export function dropRematch() {
  if (!rematch.match || !isOpen()) return;
  request = { type: "unrematch", match: rematch.match };
  set(null, null);
  resender.update();
}

/** On leaving the result. An offer of the opponent, or of another tab, stands. */
export function dropOwnRematch() {
  if (!isMine) return;
  dropRematch();
  toast("Your rematch offer is withdrawn.");
}

/** @param {Extract<ServerMessage, {type: "rematch_withdrawn"}>} message */
function onWithdrawn({ match, by, reason }) {
  // While a request is on its way, this is about an earlier offer.
  if (match !== rematch.match || !isOpen() || request) return;
  const byMe = by === session.player?.id;
  if (reason === "left" && isMine) {
    absentUntil = Date.now() + ABSENCE_MS;
    set(match, byMe ? "sending" : "absent");
  } else if (byMe) set(null, null);
  else if (reason === "cancelled") set(match, isOffering() ? "declined" : "withdrawn");
  else set(match, reason ?? "ended");
}

/** @param {Extract<ServerMessage, {type: "refused"}>} refusal */
function onRefused({ code, message }) {
  rematch.refusal = message;
  if (request?.type !== "rematch") request = null;
  else if (code !== "opponent_away" || rematch.state !== "absent") set(request.match, "refused");
  else if (Date.now() > absentUntil) set(request.match, "left");
}

/** @param {ServerMessage} message */
function apply(message) {
  const isDropping = request?.type === "unrematch";
  if (session.match) {
    request = null;
    if (rematch.match) set(null, null);
  } else if (message.type === "hello") {
    // After a long break its player may not be there to play.
    isMine &&= Date.now() - Math.max(offeredAt, socket.heardAt) < ABSENCE_MS;
    if (request?.type === "rematch" && !isMine) request = null;
    if (isMine) set(rematch.match, "sending");
    else if (isOpen()) refreshSoon();
  } else if (message.type === "rematch_pending") {
    if (!isDropping) set(message.match, "offered");
  } else if (message.type === "rematch_offered") {
    // A repeated `unrematch` must not decline this new offer.
    if (isDropping) request = null;
    if (!request) set(message.match, "received");
  } else if (message.type === "rematch_withdrawn") {
    if (isDropping) request = null;
    else onWithdrawn(message);
  } else if (message.type === "refused" && message.match === request?.match && !isBusy(message)) onRefused(message);
}

messages.on((message) => {
  apply(message);
  resender.handleMessage(message);
});

onRefresh(["rematch_offered", "rematch_pending", "rematch_withdrawn"], ({ rematch: offer }) => {
  if (isMine || request) return;
  if (offer) set(offer.match, offer.by === session.player?.id ? "offered" : "received");
  else if (isOpen()) set(rematch.match, "ended");
});

// The refusal may have been for a pause that is now over.
noticeChanged.on(() => rematch.state === "refused" && set(null, null));

accountChanged.on(() => {
  request = null;
  set(null, null);
  resender.update();
});
