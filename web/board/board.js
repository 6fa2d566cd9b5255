// The board. It knows no rules and nothing of the app: its caller sets the legal actions and handles its events.
import { h, setText } from "../ui/dom.js";
import { createDrawing } from "./draw.js";
import { centre, isBarricade, seatAt, SIZE } from "./geometry.js";

/** @import { BoardState } from "./draw.js" */

const STARTS = ["e1", "e9"];

/** Where the pieces stand after these actions. Their legality is not checked. @param {string[]} actions */
export function piecesAfter(actions) {
  /** @type {Pick<BoardState, "pawns" | "barricades" | "last">} */
  const pieces = { pawns: [...STARTS], barricades: [], last: null };
  actions.forEach((action, index) => {
    const seat = seatAt(index);
    pieces.last = { action, from: isBarricade(action) ? null : pieces.pawns[seat] };
    if (isBarricade(action)) pieces.barricades.push({ address: action, seat });
    else pieces.pawns[seat] = action;
  });
  return pieces;
}

/** @param {BoardState} state */
function describe({ pawns, barricades }) {
  const built = barricades.map(({ address }) => address).join(", ") || "none";
  return `Board. Blue pawn on ${pawns[0]}, red pawn on ${pawns[1]}. Barricades: ${built}.`;
}

export class Board {
  /** @type {BoardState} */
  state = {
    ...piecesAfter([]),
    bottom: 0,
    turn: null,
    legal: new Set(),
    routes: null,
    hint: null,
    preview: null,
    note: null,
  };
  /** Called after each redraw. */
  onDraw = () => {};
  #drawing = createDrawing();
  #note = h("p", { class: "board-note", "aria-hidden": "true" });
  #isStale = false;
  root = h("div", { class: "board", role: "img" }, this.#drawing.root, this.#note);

  /** @param {Partial<BoardState>} [state] */
  constructor(state) {
    Object.assign(this.state, state);
    this.#draw();
  }

  /**
   * Draws in a microtask: changes made together are drawn once, and the next input event sees the new board.
   * @param {Partial<BoardState>} change
   */
  set(change) {
    Object.assign(this.state, change);
    if (!this.#isStale) queueMicrotask(() => this.#draw());
    this.#isStale = true;
  }

  #draw() {
    this.#isStale = false;
    const { state, root } = this;
    const { preview } = state;
    this.#drawing.draw(state);
    root.ariaLabel = describe(state);
    root.classList.toggle("active", state.legal.size > 0);
    root.classList.toggle("pointing", preview !== null && state.legal.has(preview.address));
    setText(this.#note, preview?.reason ?? state.note ?? "");
    // Put the note in the other half of the board, so that it does not hide the preview.
    this.#note.classList.toggle("low", preview !== null && centre(preview.address, state.bottom).y < SIZE / 2);
    this.onDraw();
  }
}
