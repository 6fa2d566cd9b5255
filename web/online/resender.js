// Sends one request over the socket until it is answered: again after a refusal that time cures, after silence,
// and on a new connection. Every request that it is given must be safe to repeat.
import { backoff, DEFAULT_RETRY_IN_MS, isBusy } from "../net/retry.js";
import { Emitter } from "../shell/emitter.js";

/** @import { ClientMessage, ServerMessage } from "../net/protocol.js" */

/** An answer usually comes, and a socket returns after a deploy, well within this time. */
export const NOTICEABLE_MS = 700;
/** A node answers or refuses within this time. */
const SILENCE_MS = 3000;
/** A player is waiting, and a refusal costs the node little. */
const MAX_WAIT_AFTER_REFUSAL_MS = 2000;

/** Those whose request the server was too busy for. @type {Set<Resender>} */
export const delayed = new Set();
/** @type {Emitter<void>} */
export const delayedChanged = new Emitter();

export class Resender {
  /** @type {ClientMessage | null} */
  #request = null;
  #failures = 0;
  #timer = 0;
  /** After a refusal, when the request is due again, on `performance.now()`. @type {number | null} */
  #dueAt = null;
  #handlers;

  /**
   * @param {{unanswered(): ClientMessage | null, send(message: ClientMessage): void, silent?(): void}} handlers
   *   `silent` is called when neither an answer nor a refusal came, before `unanswered` is asked again.
   */
  constructor(handlers) {
    this.#handlers = handlers;
  }

  /** Call it when `unanswered` may have changed. A new request is sent at once, and the same one keeps its wait. */
  update() {
    if (this.#takeNewRequest()) this.#send();
  }

  /** Call it with every message, once `unanswered` reflects that message. @param {ServerMessage} message */
  handleMessage(message) {
    if (message.type === "hello") this.forgetSent();
    const isNew = this.#takeNewRequest();
    // A refusal names a match but no request, so it counts for every request about that match.
    if (message.type === "refused" && this.#isAbout(message.match)) {
      if (isBusy(message) || message.code === "paused") this.#wait(message.retry_in_ms ?? DEFAULT_RETRY_IN_MS);
      this.#setDelayed(isBusy(message));
    }
    if (isNew && this.#dueAt === null) this.#send();
  }

  /** A new socket needs the request again, though not before the wait of a refusal is over. */
  forgetSent() {
    if (this.#dueAt === null) this.stop();
  }

  stop() {
    clearTimeout(this.#timer);
    this.#request = this.#dueAt = null;
    this.#failures = 0;
    this.#setDelayed(false);
  }

  /** Whether `unanswered` has changed. If so, the earlier request's wait is over. */
  #takeNewRequest() {
    const request = this.#handlers.unanswered();
    if (JSON.stringify(request) === JSON.stringify(this.#request)) return false;
    this.stop();
    this.#request = request;
    return true;
  }

  /** @param {string | null | undefined} match */
  #isAbout(match) {
    const request = this.#request;
    return request !== null && ("match" in request ? request.match === match : !match);
  }

  #send() {
    if (!this.#request) return;
    this.#dueAt = null;
    this.#handlers.send(this.#request);
    this.#timer = setTimeout(() => this.#onSilence(), backoff(this.#failures, SILENCE_MS));
  }

  #onSilence() {
    this.#failures++;
    this.#handlers.silent?.();
    if (this.#handlers.unanswered()) this.#send();
    else this.stop();
  }

  /** @param {number} retryInMs */
  #wait(retryInMs) {
    const now = performance.now();
    if (this.#dueAt !== null && this.#dueAt >= now + retryInMs) return;
    // Further refusals of one attempt can put the next off, but are not further failures.
    const ms = backoff(this.#dueAt === null ? this.#failures++ : 0, retryInMs, MAX_WAIT_AFTER_REFUSAL_MS);
    this.#dueAt = now + ms;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#send(), ms);
  }

  /** @param {boolean} isDelayed */
  #setDelayed(isDelayed) {
    if (isDelayed === delayed.has(this)) return;
    if (isDelayed) delayed.add(this);
    else delayed.delete(this);
    delayedChanged.emit();
  }
}
