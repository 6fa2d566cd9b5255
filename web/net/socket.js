// A WebSocket that detects a dead connection and reconnects.
import { backoff } from "./retry.js";

/** @import { ClientMessage, ServerMessage } from "./protocol.js" */
/** @typedef {"closed" | "connecting" | "open" | "lost"} ConnectionState */

// A dead connection shows within 10 s. Only an unanswered ping counts, so a throttled tab is not disconnected.
const PING_AFTER_MS = 4000;
const PONG_TIMEOUT_MS = 4500;
const HELLO_TIMEOUT_MS = 8000;
const PROBE_TIMEOUT_MS = 5000;
/** A connection that ends sooner counts as one more failure, or a node that keeps dropping us would get no rest. */
const STABLE_MS = 5000;
const RESTARTING = 1012;
const TOKEN_ENDED = 4001;

export class Socket {
  /** When the server was last heard, by the wall clock, which also runs while the device sleeps. */
  heardAt = 0;
  /** @type {ConnectionState} */
  #state = "closed";
  /** @type {WebSocket | null} */
  #ws = null;
  /** @type {AbortController | null} */
  #probe = null;
  #timer = 0;
  #failures = 0;
  #openedAt = 0;
  #awaitingPong = false;
  #url;
  #handlers;

  /**
   * @param {string} url
   * @param {object} handlers
   * @param {(message: ServerMessage) => void} handlers.message
   * @param {(state: ConnectionState) => void} handlers.stateChanged
   * @param {(signal: AbortSignal) => Promise<unknown>} handlers.probe Asks the server over HTTP, and fails if it must.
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
    if (this.#state === "lost") this.#reconnect();
    else if (this.#state === "open" && !this.#awaitingPong) this.#ping();
  }

  /** Firefox holds each dial back longer after a failed one, up to a minute, so dial only a server that answers. */
  #reconnect() {
    this.#teardown();
    const { signal } = (this.#probe = new AbortController());
    // A request on a dead connection has had its wait. The next one takes another connection.
    this.#setTimer(PROBE_TIMEOUT_MS, () => this.#reconnect());
    this.#handlers.probe(signal).then(
      () => signal.aborted || this.#connect(),
      (error) => signal.aborted || this.#setTimer(backoff(this.#failures++, error.retryInMs), () => this.#reconnect()),
    );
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
    // Afterwards, so that whoever handles `hello` can tell how long the break was.
    this.heardAt = Date.now();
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
    // A draining node spreads its closes, and the others are ready.
    if (wasOpen && code === RESTARTING) this.#setTimer(0, () => this.#connect());
    else this.#setTimer(code === TOKEN_ENDED ? 0 : backoff(this.#failures++), () => this.#reconnect());
    this.#setState("lost");
  }

  #teardown() {
    clearTimeout(this.#timer);
    this.#probe?.abort();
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
