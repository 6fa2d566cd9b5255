// A WebSocket that detects a dead connection and reconnects.
import { backoff } from "./retry.js";

/** @import { ClientMessage, ServerMessage } from "./protocol.js" */
/** @typedef {"closed" | "connecting" | "open" | "lost"} ConnectionState */

// A dead connection shows within 10 s. Only an unanswered ping counts, so a throttled tab is not disconnected.
const PING_AFTER_MS = 4000;
const PONG_TIMEOUT_MS = 4500;
const HELLO_TIMEOUT_MS = 8000;
/** A connection that ends sooner counts as one more failure, or a node that keeps dropping us would get no rest. */
const STABLE_MS = 5000;
const RESTARTING = 1012;
const TOKEN_ENDED = 4001;

export class Socket {
  /** @type {ConnectionState} */
  #state = "closed";
  /** @type {WebSocket | null} */
  #ws = null;
  #timer = 0;
  #failures = 0;
  #openedAt = 0;
  #awaitingPong = false;
  #url;
  #handlers;

  /**
   * @param {string} url
   * @param {{message(message: ServerMessage): void, stateChanged(state: ConnectionState): void, checkSignIn(): void}} handlers
   *   `checkSignIn` is called when the sign-in may have expired: browsers hide the status of a refused handshake.
   */
  constructor(url, handlers) {
    this.#url = url;
    this.#handlers = handlers;
  }

  open() {
    if (this.#state !== "closed") return;
    this.#failures = 0;
    this.#setState("connecting");
    this.#connect();
  }

  close() {
    this.#teardown();
    this.#setState("closed");
  }

  /** Drops the message unless connected: callers resend what matters after the next `hello`. @param {ClientMessage} message */
  send(message) {
    if (this.#state === "open" && this.#ws?.readyState === WebSocket.OPEN) this.#ws.send(JSON.stringify(message));
  }

  /** The network changed or the device woke: test the connection, or retry, now. */
  checkNow() {
    if (this.#state === "lost") this.#connect();
    else if (this.#state === "open" && !this.#awaitingPong) this.#ping();
  }

  #connect() {
    this.#teardown();
    const ws = (this.#ws = new WebSocket(this.#url));
    ws.onmessage = (event) => this.#handleMessage(JSON.parse(event.data));
    ws.onclose = (event) => this.#onDisconnect(event.code);
    this.#setTimer(HELLO_TIMEOUT_MS, () => this.#onDisconnect());
  }

  /** @param {ServerMessage} message */
  #handleMessage(message) {
    this.#awaitingPong = false;
    this.#setTimer(PING_AFTER_MS, () => this.#ping());
    if (message.type === "hello") {
      this.#openedAt = performance.now();
      this.#setState("open");
    }
    this.#handlers.message(message);
  }

  #ping() {
    this.#awaitingPong = true;
    this.send({ type: "ping" });
    this.#setTimer(PONG_TIMEOUT_MS, () => this.#onDisconnect());
  }

  /** @param {number} [code] */
  #onDisconnect(code) {
    const wasOpen = this.#state === "open";
    if (wasOpen && performance.now() - this.#openedAt >= STABLE_MS) this.#failures = 0;
    this.#teardown();
    this.#setTimer(wasOpen && code === RESTARTING ? 0 : backoff(this.#failures++), () => this.#connect());
    this.#setState("lost");
    if (!wasOpen || code === TOKEN_ENDED) this.#handlers.checkSignIn();
  }

  #teardown() {
    clearTimeout(this.#timer);
    if (!this.#ws) return;
    this.#ws.onmessage = this.#ws.onclose = null;
    this.#ws.close();
    this.#ws = null;
  }

  /** @param {number} ms @param {() => void} task */
  #setTimer(ms, task) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(task, ms);
  }

  /** @param {ConnectionState} state */
  #setState(state) {
    if (state === this.#state) return;
    this.#state = state;
    this.#handlers.stateChanged(state);
  }
}
