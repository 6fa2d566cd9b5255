// One online match as this tab knows it: the server's record, and my action while the server has yet to answer.

/** @import { ClientMessage, Code, Match, Seat, ServerMessage } from "../net/protocol.js" */

const RETRY_MS = 3000;
/** After these the action stays pending: either `state` shows that it was stored, or it is resent. @type {Code[]} */
const RETRYABLE = ["stale_version", "match_over", "unavailable", "rate_limited"];

export class LiveMatch {
  /** @type {{version: number, action: string} | null} */
  pending = null;
  resigning = false;
  /** When each seat forfeits for being away, on `performance.now()`. @type {(number | null)[]} */
  awayUntil = [null, null];
  /** When the seat to move forfeits for not moving. @type {number | null} */
  idleUntil = null;
  #synced = false;
  #timer = 0;
  #handlers;

  /**
   * @param {Match} match @param {Seat | null} seat
   * @param {{send(message: ClientMessage): void, changed(): void, refused(reason: string): void}} handlers
   */
  constructor(match, seat, handlers) {
    this.match = match;
    this.seat = seat;
    this.#handlers = handlers;
    this.#applyState(match);
  }

  /** The actions to show: mine appears at once. */
  get actions() {
    return this.pending ? [...this.match.actions, this.pending.action] : this.match.actions;
  }

  /** @param {string} action */
  act(action) {
    if (this.pending || this.match.result) return;
    this.pending = { version: this.match.version, action };
    this.#sendUnanswered();
    this.#handlers.changed();
  }

  resign() {
    this.resigning = true;
    this.#sendUnanswered();
  }

  /** Asks for the current position, and resends whatever is unanswered. */
  resync() {
    this.#synced = false;
    this.#sendUnanswered();
  }

  stop() {
    clearTimeout(this.#timer);
  }

  /** @param {ServerMessage} message */
  handleMessage(message) {
    if (message.type === "hello") return this.resync();
    if (!("match" in message) || message.match !== this.match.match) return;
    switch (message.type) {
      case "state":
        this.#synced = true;
        this.#applyState(message);
        break;
      case "acted":
        if (message.version <= this.match.version) return;
        if (message.version > this.match.version + 1) return this.resync();
        this.match.actions.push(message.action);
        Object.assign(this.match, { version: message.version, barricades_left: message.barricades_left });
        this.idleUntil = null;
        break;
      case "presence":
        this.awayUntil[message.seat] = deadline(message.forfeit_in_ms);
        break;
      case "idle":
        this.idleUntil = deadline(message.forfeit_in_ms);
        break;
      case "ended":
        this.match.result = message.result;
        break;
      case "refused":
        // This code answers a search or an invitation, never an action.
        if (message.code === "already_playing") return;
        if (RETRYABLE.includes(message.code) || this.match.result) return;
        this.pending = null;
        this.resigning = false;
        this.#handlers.refused(message.message);
        break;
      default:
        return;
    }
    this.#resolvePending();
    this.#handlers.changed();
  }

  /** @param {Match} match */
  #applyState(match) {
    this.match = { ...match, actions: [...match.actions] };
    this.awayUntil = match.forfeit_in_ms.map(deadline);
    this.idleUntil = deadline(match.idle_forfeit_in_ms);
  }

  #resolvePending() {
    const { pending, match } = this;
    if (!pending || (match.version === pending.version && !match.result)) return;
    this.pending = null;
    if (match.actions[pending.version] === pending.action) return;
    const cause = match.result ? "the match had ended" : "the position had changed";
    this.#handlers.refused(`${pending.action} was taken back: ${cause}`);
  }

  #sendUnanswered() {
    this.stop();
    const { match, result } = this.match;
    if (result) return;
    /** @type {ClientMessage[]} */
    const unanswered = [];
    if (!this.#synced) unanswered.push({ type: this.seat === null ? "watch" : "sync", match });
    if (this.pending) unanswered.push({ type: "act", match, ...this.pending });
    if (this.resigning) unanswered.push({ type: "resign", match });
    for (const message of unanswered) this.#handlers.send(message);
    if (unanswered.length) this.#timer = setTimeout(() => this.#sendUnanswered(), RETRY_MS);
  }
}

/** @param {number | null} ms */
const deadline = (ms) => (ms == null ? null : performance.now() + ms);
