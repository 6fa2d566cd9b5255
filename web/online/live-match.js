// One online match as this tab knows it: the server's record, and what I sent that it has yet to answer.
import { isBusy } from "../net/retry.js";
import { Resender } from "./resender.js";
import { TurnWait } from "./turn-wait.js";

/** @import { ClientMessage, Code, Match, Seat, ServerMessage } from "../net/protocol.js" */

/** `state` follows these, and shows whether the action was stored. @type {Code[]} */
const FOLLOWED_BY_STATE = ["stale_version", "match_over"];
/** These answer a `TurnRequest`. An action that comes too late gets `stale_version`. @type {Code[]} */
const ABOUT_THE_WAIT = ["too_early", "not_your_turn"];

/** @typedef {"nudge" | "here" | "walk_away"} TurnRequest */
/**
 * @typedef {object} Unsent
 * @property {{version: number, action: string} | null} pending
 * @property {number | null} resignedAt The version that I saw when I resigned, my own pending action included.
 */

export class LiveMatch {
  /** @type {Unsent["pending"]} */
  pending = null;
  /** @type {Unsent["resignedAt"]} */
  resignedAt = null;
  /** When each seat forfeits for being away, on `performance.now()`. @type {(number | null)[]} */
  awayUntil = [null, null];
  /** When the seat to move forfeits for not moving. @type {number | null} */
  idleUntil = null;
  wait = new TurnWait();
  /** What I pressed, and in which circumstances. @type {{type: TurnRequest, version: number, nudge: TurnWait["nudge"]} | null} */
  #asked = null;
  #synced = false;
  /** Whether the match may have gone on while this tab had no socket. */
  #wasAway = false;
  /** Each request has its own wait, so that a new one does not hurry another that was refused. */
  #resenders = [
    this.#resender((match) => (this.#synced ? null : { type: this.seat === null ? "watch" : "sync", match })),
    this.#resender((match) => this.pending && { type: "act", match, ...this.pending }),
    this.#resender((match) => (this.resignedAt !== null && !this.#wasAway ? { type: "resign", match } : null)),
    // These name no turn and no nudge, so after a break or a silence only a fresh state shows that they still apply.
    this.#resender(
      (match) => (this.asked && this.#synced ? { type: this.asked, match } : null),
      () => this.resync(),
    ),
  ];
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

  /** Whether the server has yet to answer an action or a resignation. */
  get isWaiting() {
    return this.pending !== null || this.resignedAt !== null;
  }

  /** What I asked for that the server has yet to answer. It never outlasts its turn, nor an answer its nudge. */
  get asked() {
    const asked = this.#asked;
    if (asked?.version !== this.match.version || this.match.result) return null;
    return asked.type === "walk_away" || asked.nudge === this.wait.nudge ? asked.type : null;
  }

  /** @param {TurnRequest} type */
  ask(type) {
    this.#asked = { type, version: this.match.version, nudge: this.wait.nudge };
    this.#sendUnanswered();
    this.#handlers.changed();
  }

  /** @param {string} action */
  act(action) {
    if (this.isWaiting || this.match.result) return;
    this.pending = { version: this.match.version, action };
    this.#sendUnanswered();
    this.#handlers.changed();
  }

  resign() {
    this.restore({ pending: this.pending, resignedAt: this.actions.length });
  }

  /** Replaces what is to be sent. What the match has overtaken is taken back. @param {Unsent} unsent */
  restore({ pending, resignedAt }) {
    Object.assign(this, { pending, resignedAt });
    this.#resolveUnsent();
    this.#sendUnanswered();
    this.#handlers.changed();
  }

  /** Asks for the current position. */
  resync() {
    this.#synced = false;
    this.#sendUnanswered();
  }

  stop() {
    for (const resender of this.#resenders) resender.stop();
  }

  /** @param {ServerMessage} message */
  handleMessage(message) {
    this.#apply(message);
    for (const resender of this.#resenders) resender.handleMessage(message);
  }

  /** @param {ServerMessage} message */
  #apply(message) {
    if (message.type === "hello") {
      this.#synced = false;
      this.#wasAway = true;
    }
    if (!("match" in message) || message.match !== this.match.match) return;
    switch (message.type) {
      case "state":
        this.#synced = true;
        this.#wasAway = false;
        if (message.version !== this.match.version) this.wait.startTurn();
        this.#applyState(message);
        this.wait.follow(message.waiting);
        break;
      case "acted":
        if (message.version <= this.match.version) return;
        if (message.version > this.match.version + 1) return this.resync();
        this.match.actions.push(message.action);
        Object.assign(this.match, { version: message.version, barricades_left: message.barricades_left });
        this.idleUntil = null;
        this.wait.startTurn();
        break;
      case "nudged":
        // About another turn, whose action this tab has missed or has yet to hear of.
        if (message.forfeit_in_ms !== null && message.seat !== this.match.version % 2) return this.resync();
        this.wait.setNudge(message.forfeit_in_ms, !this.#synced);
        break;
      case "presence":
        this.awayUntil[message.seat] = deadline(message.forfeit_in_ms);
        break;
      case "idle":
        if (message.for_nudge) break;
        this.idleUntil = deadline(message.forfeit_in_ms);
        break;
      case "ended":
        this.match.result = message.result;
        break;
      case "refused":
        // This code answers a search or an invitation, never an action.
        if (message.code === "already_playing") return;
        if (ABOUT_THE_WAIT.includes(message.code)) {
          this.#onWaitRefused(message);
          break;
        }
        // A refused `watch` can end the watching, even if an earlier copy of it was answered.
        if (isBusy(message) && this.seat === null) this.#synced = false;
        if (isBusy(message) || FOLLOWED_BY_STATE.includes(message.code) || this.match.result) return;
        this.pending = this.resignedAt = this.#asked = null;
        this.#handlers.refused(message.message);
        break;
      default:
        return;
    }
    this.#resolveUnsent();
    this.#handlers.changed();
  }

  /** @param {Match} match */
  #applyState(match) {
    this.match = { ...match, actions: [...match.actions] };
    this.awayUntil = match.forfeit_in_ms.map(deadline);
    this.idleUntil = deadline(match.idle_forfeit_in_ms);
  }

  /** The server's times stand still during its own faults, so ours may be ahead. @param {{retry_in_ms?: number}} refusal */
  #onWaitRefused({ retry_in_ms }) {
    if (!this.asked) return;
    if (retry_in_ms) this.wait[this.asked === "nudge" ? "nudgeAt" : "walkAwayAt"] = Date.now() + retry_in_ms;
    else this.resync();
    this.#asked = null;
  }

  #resolveUnsent() {
    if (!this.asked) this.#asked = null;
    this.#resolvePending();
    this.#resolveResignation();
  }

  #resolveResignation() {
    const { resignedAt, match, seat } = this;
    if (resignedAt === null) return;
    // An action of mine since then was made in another tab, and is the later wish.
    const havePlayedOn = match.actions.some((_, index) => index >= resignedAt && index % 2 === seat);
    if (!match.result && !havePlayedOn) return;
    this.resignedAt = null;
    if (match.result?.reason === "resignation" && match.result.winner !== seat) return;
    this.#handlers.refused(
      `Your resignation was dropped: ${match.result ? "the match had ended" : "you had played on"}`,
    );
  }

  #resolvePending() {
    const { pending, match } = this;
    if (!pending || (match.version === pending.version && !match.result)) return;
    this.pending = null;
    if (match.actions[pending.version] === pending.action) return;
    const cause = match.result ? "the match had ended" : "the position had changed";
    this.#handlers.refused(`${pending.action} was taken back: ${cause}`);
  }

  /** @param {(match: string) => ClientMessage | null} unanswered @param {() => void} [silent] */
  #resender(unanswered, silent) {
    return new Resender({
      unanswered: () => (this.match.result ? null : unanswered(this.match.match)),
      send: (message) => this.#handlers.send(message),
      silent,
    });
  }

  #sendUnanswered() {
    for (const resender of this.#resenders) resender.update();
  }
}

/** @param {number | null} ms */
const deadline = (ms) => (ms == null ? null : performance.now() + ms);
