// A WebSocket that notices its own death and comes back.

/** @import { ClientMessage, ServerMessage } from "./protocol.js" */
/** @typedef {"closed" | "connecting" | "open" | "lost"} Link */

// Together under 10 s. Death is an unanswered ping, not mere silence, so a throttled tab raises no false alarm.
const QUIET_MS = 4000;
const PONG_MS = 4500;
const HELLO_MS = 8000;
const FIRST_RETRY_MS = 400;
const LONGEST_RETRY_MS = 8000;
const RESTARTING = 1012;
const TOKEN_ENDED = 4001;

/** Doubles, with jitter so that a dead node's players do not all return together. @param {number} failures */
export const backoff = (failures) =>
  Math.min(LONGEST_RETRY_MS, FIRST_RETRY_MS * 2 ** failures) * (0.5 + Math.random() / 2);

export class Socket {
  /** @type {Link} */
  #link = "closed";
  /** @type {WebSocket | null} */
  #wire = null;
  #timer = 0;
  #failures = 0;
  #probing = false;
  #url;
  #owner;

  /**
   * @param {string} url
   * @param {{message(message: ServerMessage): void, link(link: Link): void, doubt(): void}} owner
   *   `doubt` says that the sign-in may have ended: browsers hide the status of a refused handshake.
   */
  constructor(url, owner) {
    this.#url = url;
    this.#owner = owner;
  }

  open() {
    if (this.#link !== "closed") return;
    this.#failures = 0;
    this.#become("connecting");
    this.#connect();
  }

  close() {
    this.#discard();
    this.#become("closed");
  }

  /** Drops the message unless connected: callers repeat what matters after the next `hello`. @param {ClientMessage} message */
  send(message) {
    if (this.#link === "open" && this.#wire?.readyState === WebSocket.OPEN) this.#wire.send(JSON.stringify(message));
  }

  /** The network changed or the device woke: test the connection, or retry, now. */
  wake() {
    if (this.#link === "lost") this.#connect();
    else if (this.#link === "open" && !this.#probing) this.#probe();
  }

  #connect() {
    this.#discard();
    const wire = (this.#wire = new WebSocket(this.#url));
    wire.onmessage = (event) => this.#hear(JSON.parse(event.data));
    wire.onclose = (event) => this.#lose(event.code);
    this.#after(HELLO_MS, () => this.#lose());
  }

  /** @param {ServerMessage} message */
  #hear(message) {
    this.#probing = false;
    this.#after(QUIET_MS, () => this.#probe());
    if (message.type === "hello") {
      this.#failures = 0;
      this.#become("open");
    }
    this.#owner.message(message);
  }

  #probe() {
    this.#probing = true;
    this.send({ type: "ping" });
    this.#after(PONG_MS, () => this.#lose());
  }

  /** @param {number} [code] */
  #lose(code) {
    const greeted = this.#link === "open";
    this.#discard();
    this.#after(greeted && code === RESTARTING ? 0 : backoff(this.#failures++), () => this.#connect());
    this.#become("lost");
    if (!greeted || code === TOKEN_ENDED) this.#owner.doubt();
  }

  #discard() {
    clearTimeout(this.#timer);
    if (!this.#wire) return;
    this.#wire.onmessage = this.#wire.onclose = null;
    this.#wire.close();
    this.#wire = null;
  }

  /** @param {number} ms @param {() => void} task */
  #after(ms, task) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(task, ms);
  }

  /** @param {Link} link */
  #become(link) {
    if (link === this.#link) return;
    this.#link = link;
    this.#owner.link(link);
  }
}
