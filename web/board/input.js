// Lets a board be played: by mouse (hover, click), by touch (tap, confirm) and by keys (arrows, Enter).
import { button, h, setText } from "../ui/dom.js";
import { icon, iconButton } from "../ui/icons.js";
import { centre, grooveAt, isBarricade, nearest, rotated, shifted, SIZE } from "./geometry.js";

/** @import { Board } from "./board.js" */
/** @import { Preview } from "./draw.js" */
/** @import { Point } from "./geometry.js" */

/** @type {Record<string, Point | undefined>} */
const ARROWS = {
  ArrowUp: { x: 0, y: -1 },
  ArrowDown: { x: 0, y: 1 },
  ArrowLeft: { x: -1, y: 0 },
  ArrowRight: { x: 1, y: 0 },
};

/**
 * @typedef {object} BoardEvents
 * @property {(action: string) => void} acted A legal action was confirmed.
 * @property {(action: string, reason: string) => void} refused An illegal action was confirmed.
 * @property {(preview: Preview) => void} previewed
 */

/**
 * @param {Board} board
 * @param {(action: string) => string} explain Why an action is illegal.
 * @param {BoardEvents} events
 * @returns {{confirmBar: HTMLElement, handleKey(event: KeyboardEvent): void}} The caller places the bar near the board.
 */
export function makePlayable(board, explain, events) {
  const { root, state } = board;
  root.role = "application";
  root.tabIndex = 0;
  let pointer = "mouse";

  /** @param {string} address @param {Preview["by"]} by */
  function preview(address, by) {
    if (state.preview?.address === address && state.preview.by === by) return;
    // An illegal square shows no reason: the arrow keys must cross one to reach a jump.
    const reason = state.legal.has(address) || !isBarricade(address) ? null : explain(address);
    board.set({ preview: { address, by, reason }, note: null });
    events.previewed({ address, by, reason });
  }

  const cancel = () => state.preview && board.set({ preview: null });
  const rotate = () =>
    state.preview && isBarricade(state.preview.address) && preview(rotated(state.preview.address), state.preview.by);

  function confirm() {
    if (!state.preview) return;
    const { address } = state.preview;
    if (state.legal.has(address)) {
      cancel();
      events.acted(address);
      return;
    }
    const reason = explain(address);
    board.set({ preview: { ...state.preview, reason } });
    events.refused(address, reason);
  }

  /** @param {MouseEvent} event @returns {Point} */
  function pointOf({ clientX, clientY }) {
    const box = root.getBoundingClientRect();
    return { x: ((clientX - box.left) / box.width) * SIZE, y: ((clientY - box.top) / box.height) * SIZE };
  }

  /** @param {Point} point */
  function hover(point) {
    const groove = grooveAt(point, state.bottom, state.preview?.address[2]);
    const square = nearest(point, state.bottom);
    if (groove.within) preview(groove.address, "mouse");
    else if (state.legal.has(square)) preview(square, "mouse");
    else cancel();
  }

  /** A thumb is wider than a groove, so any tap off a pawn's target means the nearest groove. @param {Point} point */
  function tap(point) {
    const groove = grooveAt(point, state.bottom);
    const square = nearest(point, state.bottom);
    const canBuild = [...state.legal].some(isBarricade);
    if (state.legal.has(square) && !(groove.within && canBuild)) {
      if (state.preview?.address === square) confirm();
      else preview(square, "touch");
    } else if (state.pawns.includes(square) && !groove.within) cancel();
    else preview(groove.address, "touch");
  }

  /** @param {KeyboardEvent} event */
  function handleKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || state.turn === null || !state.legal.size) return;
    const pawnSquare = state.pawns[state.turn];
    const at = state.preview?.address ?? pawnSquare;
    const step = ARROWS[event.key];
    if (step) preview(shifted(at, step, state.bottom), "keys");
    else if (event.key === " ") {
      const { x, y } = centre(at, state.bottom);
      preview(isBarricade(at) ? pawnSquare : nearest({ x: x + 1, y: y - 1 }, state.bottom, "h"), "keys");
    } else if (event.key.toLowerCase() === "r") rotate();
    else if (event.key === "Enter") confirm();
    else if (event.key === "Escape") cancel();
    else return;
    event.preventDefault();
  }

  root.addEventListener("keydown", handleKey);
  root.addEventListener("pointerdown", (event) => (pointer = event.pointerType));
  // A click must not take the focus: the arrow keys would stop stepping through the actions.
  root.addEventListener("mousedown", (event) => event.preventDefault());
  root.addEventListener("pointermove", (event) => {
    if (event.pointerType === "mouse" && state.legal.size) hover(pointOf(event));
  });
  root.addEventListener("pointerleave", () => state.preview?.by === "mouse" && cancel());
  root.addEventListener("click", (event) => {
    if (!state.legal.size) return;
    if (pointer !== "mouse") return tap(pointOf(event));
    hover(pointOf(event));
    confirm();
  });

  const label = h("span");
  const rotateButton = button([icon("rotate"), "Rotate"], rotate);
  const confirmButton = button([icon("check"), label], confirm, "primary");
  const buttons = [iconButton("close", "Cancel", cancel), rotateButton, confirmButton];
  const confirmBar = h("div", { class: "confirm-bar", hidden: true }, buttons);
  board.onDraw = () => {
    confirmBar.hidden = state.preview?.by !== "touch";
    if (!state.preview) return;
    const { address } = state.preview;
    rotateButton.hidden = !isBarricade(address);
    confirmButton.disabled = !state.legal.has(address);
    setText(label, isBarricade(address) ? `Place ${address}` : `Move to ${address}`);
  };
  return { confirmBar, handleKey };
}
