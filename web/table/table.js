// The playing screen that matches, practice and review share: a board, two players, and the actions to step through.
import { Board, piecesAfter } from "../board/board.js";
import { isBarricade, other, seatAt } from "../board/geometry.js";
import { makePlayable } from "../board/input.js";
import { pawnIcon } from "../board/pieces.js";
import { announce } from "../shell/page.js";
import { play } from "../shell/sound.js";
import { button, h, holdPresses, keyedFill, setText } from "../ui/dom.js";
import { actionList } from "./action-list.js";
import { addressBox } from "./address-box.js";
import { controls } from "./controls.js";
import { announcePreview, announceRefusal } from "./feedback.js";
import { playerBar } from "./player-bar.js";
import { engine, explain } from "./rules.js";

/** @import { Seat } from "../net/protocol.js" */

/**
 * @typedef {object} TableView
 * @property {string[]} actions
 * @property {import("./player-bar.js").PlayerLabel[]} players
 * @property {string} status
 * @property {{label: string, press(): void}} [statusButton]
 * @property {Seat[]} seats The seats played from this screen: none for a spectator, or once the game is over.
 * @property {boolean} [busy] An action of mine is unanswered, so I cannot make another.
 * @property {boolean} [unsent] For long enough that nobody should be shown as being to move.
 * @property {Seat} [winner] Of a match, which can end before the goal is reached.
 * @property {boolean} [uncounted] The game is over, but neither seat is shown as its winner.
 * @property {number[]} [barricadesLeft] The server's counts, for the latest position.
 * @property {(string | undefined)[]} [warnings]
 * @property {boolean} [routes]
 * @property {string | null} [hint]
 */

export class Table {
  /** Slots that a screen fills. */
  result = h("div");
  notes = h("div", { class: "notes" });
  tools = h("div", { class: "tools" });

  /** @type {TableView} */
  #view = { actions: [], players: [], status: "", seats: [] };
  /** The position shown, as a number of actions; null follows the game. @type {number | null} */
  #ply = null;
  #drawn = "";
  #position = engine.position([]);
  #board = new Board();
  #bars = [playerBar(0), playerBar(1)];
  #list = actionList((ply) => this.show(ply));
  #status = h("div", { class: "status" });
  #showStatus = keyedFill(this.#status);
  #opening = h("span");
  #noteTimer = 0;
  #options;
  #controls;
  #address;
  #input;

  /**
   * @param {object} options
   * @param {string} options.title @param {Seat} options.bottom @param {AbortSignal} options.signal
   * @param {(action: string) => void} [options.act]
   * @param {import("../shell/memory.js").Memory} [options.memory] Keeps the position shown, and which way up it is.
   * @param {() => string | null} options.whyIdle Why nothing can be played, if the turn is not the reason.
   * @param {() => void} [options.stepped] For a screen whose status is about the position shown.
   */
  constructor(options) {
    this.#options = options;
    const board = this.#board;
    const { memory = {} } = options;
    board.set({ bottom: memory.isFlipped ? other(options.bottom) : options.bottom });
    if (Number.isInteger(memory.ply)) this.#ply = Math.max(0, Number(memory.ply));
    this.#input = makePlayable(board, (action) => this.#explain(action), {
      acted: (action) => this.#tryAction(action),
      refused: (_, reason) => announceRefusal(reason),
      previewed: announcePreview,
      pressedIdle: () => this.#showNote(this.#whyIdle()),
    });
    this.#address = addressBox(board, {
      tryAction: (action) => this.#tryAction(action),
      showRefusal: (reason) => this.showRefusal(reason),
    });
    this.#controls = controls(
      {
        step: (by) => this.show(this.ply + by),
        flip: () => {
          board.set({ bottom: other(board.state.bottom) });
          memory.isFlipped = board.state.bottom !== options.bottom;
          this.#render();
        },
        takeKey: (event) => this.#takeKey(event),
      },
      options.signal,
    );
    this.tools.append(this.#address.root);
    const head = h("div", { class: "panel-head" }, h("h1", {}, options.title), this.#opening);
    const panel = h("div", { class: "panel card" }, head, this.#list.root, this.#controls.root, this.tools);
    this.root = h(
      "div",
      { class: "table" },
      board.root,
      this.#bars.map(({ root }) => root),
      h("div", { class: "prompt" }, this.#status, this.#input.confirmBar, this.notes, this.result),
      panel,
    );
    // A note that comes or goes moves the controls.
    let notesHeight = -1;
    new ResizeObserver(() => {
      if (notesHeight >= 0 && notesHeight !== this.notes.offsetHeight) holdPresses(this.tools);
      notesHeight = this.notes.offsetHeight;
    }).observe(this.notes);
  }

  get ply() {
    return this.#ply ?? this.#view.actions.length;
  }

  /** @param {TableView} view */
  update(view) {
    const before = this.#view;
    this.#view = { ...view, actions: [...view.actions] };
    if (view.actions.length < before.actions.length || this.ply >= view.actions.length) this.#ply = null;
    if (before.players.length && view.actions.length > before.actions.length) this.#announceAction(view.actions.length);
    this.#render();
  }

  /** Shows the position after `ply` actions. @param {number} ply */
  show(ply) {
    const { length } = this.#view.actions;
    const before = this.ply;
    this.#ply = ply >= length ? null : Math.max(0, ply);
    if (this.ply === before) return;
    if (this.#options.memory) this.#options.memory.ply = this.#ply;
    if (this.ply) this.#announceAction(this.ply);
    else announce("The starting position.");
    if (this.#options.stepped) this.#options.stepped();
    else this.#render();
  }

  /** Shows how long each action took. @param {(number | null)[]} [actionMs] An older node gives none. */
  showTimes(actionMs = []) {
    this.#list.setTimes(actionMs);
  }

  /** Brings a result that has just come into view, whole. */
  revealResult() {
    // Its buttons appear where others were.
    holdPresses(this.root);
    this.result.querySelector("section")?.focus({ preventScroll: true });
    this.result.scrollIntoView({ block: "nearest" });
  }

  /** Shows on the board why something was not played. @param {string} reason */
  showRefusal(reason) {
    this.#showNote(reason);
    play("refused");
  }

  /** @param {string} note */
  #showNote(note) {
    this.#board.set({ preview: null, note });
    announce(note);
    clearTimeout(this.#noteTimer);
    this.#noteTimer = setTimeout(() => this.#board.set({ note: null }), 6000);
  }

  /** @param {number} ply */
  #announceAction(ply) {
    const { actions, players } = this.#view;
    const action = actions[ply - 1];
    const built = isBarricade(action);
    announce(`${players[seatAt(ply - 1)].name} ${built ? "placed a barricade at" : "moved to"} ${action}.`);
    play(built ? "barricade" : "pawn");
  }

  /**
   * For one who is playing, the arrows belong to the board. ← and → step only where they cannot choose a square.
   * @param {KeyboardEvent} event
   */
  #takeKey(event) {
    const { key } = event;
    const board = this.#board;
    if (!this.#view.seats.length) return false;
    const focus = (/** @type {string} */ selector) => document.activeElement?.closest(selector);
    const isBehind = this.#ply !== null;
    if (key === "ArrowLeft" || key === "ArrowRight") {
      if (isBehind || focus(".action-list") || !(board.state.legal.size || focus(".board"))) return false;
    } else if (/^[a-i]$/i.test(key)) {
      this.show(Infinity);
      this.#address.input.focus();
      return true;
    } else if (key === " " || key === "Enter") {
      if (focus("button, a") || (key === "Enter" && !isBehind)) return false;
    } else if (key !== "ArrowUp" && key !== "ArrowDown" && !(key === "Escape" && isBehind)) return false;

    this.show(Infinity);
    board.root.focus();
    if (key !== "Enter" && key !== "Escape") {
      if (board.state.legal.size) this.#input.handleKey(event);
      else this.#showNote(this.#whyIdle());
    }
    event.preventDefault();
    return true;
  }

  #whyIdle() {
    const reason = this.#options.whyIdle();
    if (reason) return reason;
    if (this.#ply !== null) return "This is an earlier position. Go back to the game to play.";
    return this.#view.unsent ? "Your last action is still on its way." : "It is not your turn.";
  }

  /** @param {string} action */
  #explain(action) {
    const { actions, players, seats } = this.#view;
    if (!this.#board.state.legal.size) return this.#whyIdle();
    const owners = players.map(({ name }, seat) =>
      seats.length === 1 && seats[0] === seat ? "your own" : `${name}'s`,
    );
    return explain(actions, action, owners);
  }

  /** @param {string} action */
  #tryAction(action) {
    const legal = this.#board.state.legal.has(action);
    if (legal) this.#options.act?.(action);
    else this.showRefusal(this.#explain(action));
    return legal;
  }

  #render() {
    const view = this.#view;
    const { ply } = this;
    const latest = this.#ply === null;
    const board = this.#board;
    const shown = view.actions.slice(0, ply);
    const key = `${ply} ${view.actions.join("")}`;
    if (key !== this.#drawn) {
      this.#drawn = key;
      this.#position = engine.position(shown);
      board.set({ ...piecesAfter(shown), preview: null, note: null });
      this.#list.update(view.actions, ply);
      this.#controls.update(ply, view.actions.length);
    }
    const position = this.#position;
    const winner = position.winner ?? (latest ? view.winner : null) ?? null;
    const turn = winner === null && !(latest && view.unsent) ? position.turn : null;
    const mine = latest && !view.busy && turn !== null && view.seats.includes(turn);
    board.set({
      turn,
      legal: new Set(mine ? position.legal : []),
      routes: view.routes ? position.routes : null,
      hint: (latest || this.#options.stepped) && view.hint ? view.hint : null,
      ...(mine ? {} : { preview: null }),
    });
    this.#bars.forEach((bar, seat) =>
      bar.update({
        label: view.players[seat],
        bottom: seat === board.state.bottom,
        moving: seat === turn,
        winner: view.uncounted ? null : winner,
        left: ((latest && view.barricadesLeft) || position.barricadesLeft)[seat],
        steps: view.routes ? position.routes[seat].length : undefined,
        warning: view.warnings?.[seat],
      }),
    );
    setText(this.#opening, position.opening ?? "");
    this.#address.root.hidden = !view.seats.length;
    const behind = !latest && !this.#options.stepped;
    this.#status.className = mine ? `status mine seat-${turn}` : behind ? "status behind" : "status";
    board.root.classList.toggle("behind", behind && view.seats.length > 0);
    const offer = behind ? { label: "Back to the game", press: () => this.show(Infinity) } : view.statusButton;
    this.#showStatus([behind, mine && turn, view.status, offer?.label], () => [
      mine && pawnIcon(turn),
      behind ? `Earlier position · ${view.status}` : view.status,
      offer && button(offer.label, offer.press, "small"),
    ]);
  }
}
