// Lets a board be played: by mouse (hover, click), by touch (tap, confirm) and by keys (arrows, Enter).
import { button, h, setText } from "../ui/dom.js";
import { icon, iconButton } from "../ui/icons.js";
import { centre, grooveAt, isBarricade, nearest, REACH, rotated, shifted, SIZE, stepsBetween } from "./geometry.js";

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

const DOUBLE_PRESS_MS = 500;

/**
 * @typedef {object} BoardEvents
 * @property {(action: string) => void} acted A legal action was confirmed.
 * @property {(action: string, reason: string) => void} refused An illegal action was confirmed.
 * @property {(preview: Preview) => void} previewed
 * @property {() => void} [pressedIdle] The board was pressed while it takes no input.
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
  /** A board can appear under a resting mouse, whose click was meant for the screen before. */
  let hasMouseMoved = false;
  let played = { address: "", at: -Infinity };

  /** @param {string} address @param {Preview["by"]} by */
  function preview(address, by) {
    if (state.preview?.address === address && state.preview.by === by) return;
    // An illegal square shows no reason yet: the arrow keys must cross one to reach a jump.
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
      played = { address, at: performance.now() };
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

  /** The whole tile of a legal square means the pawn. Of any other, the edges mean the groove. @param {MouseEvent} event @param {"mouse" | "touch"} by */
  function addressAt(event, by) {
    const point = pointOf(event);
    const groove = grooveAt(point, state.bottom, by === "mouse" ? state.preview?.address[2] : undefined);
    const square = nearest(point, state.bottom);
    const canBuild = [...state.legal].some(isBarricade);
    // A tap within a jump of the pawn is more likely an attempt to move.
    const isNearPawn = state.turn !== null && stepsBetween(square, state.pawns[state.turn]) <= 2;
    const reach = !state.legal.has(square) ? REACH[isNearPawn ? "mouse" : by] : canBuild ? REACH.drawn : -1;
    return groove.distance <= reach ? groove.address : square;
  }

  /** @param {string} address */
  function hover(address) {
    if (isBarricade(address) || state.legal.has(address)) preview(address, "mouse");
    // A square that was clicked keeps its reason while the mouse is on it.
    else if (state.preview?.address !== address) cancel();
  }

  /** @param {MouseEvent} event */
  function press(event) {
    const by = pointer === "mouse" ? "mouse" : "touch";
    const address = addressAt(event, by);
    const isRepeat = address.slice(0, 2) === played.address.slice(0, 2) || !state.legal.size;
    if (isRepeat && performance.now() - played.at < DOUBLE_PRESS_MS && !state.legal.has(address)) return;
    if (!state.legal.size) return events.pressedIdle?.();
    const wasPreviewed = state.preview?.address === address;
    preview(address, by);
    const isIllegalSquare = !isBarricade(address) && !state.legal.has(address);
    const confirms = by === "mouse" ? hasMouseMoved || wasPreviewed : wasPreviewed && !isBarricade(address);
    if (confirms || isIllegalSquare) confirm();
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
    if (event.pointerType !== "mouse") return;
    hasMouseMoved = true;
    if (state.legal.size) hover(addressAt(event, "mouse"));
  });
  root.addEventListener("pointerleave", () => state.preview?.by === "mouse" && cancel());
  root.addEventListener("click", press);

  const label = h("span");
  const rotateButton = button([icon("rotate"), "Rotate"], rotate);
  const confirmButton = button([icon("check"), label], confirm, "primary");
  const buttons = [iconButton("close", "Cancel", cancel), rotateButton, confirmButton];
  const confirmBar = h("div", { class: "confirm-bar", hidden: true }, buttons);
  board.onDraw = () => {
    confirmBar.hidden = state.preview?.by !== "touch";
    if (!state.preview) return;
    const { address } = state.preview;
    // It keeps its room, so that no tap meant for it confirms.
    rotateButton.classList.toggle("unseen", !isBarricade(address));
    confirmButton.disabled = !state.legal.has(address);
    setText(label, isBarricade(address) ? `Place ${address}` : `Move to ${address}`);
  };
  return { confirmBar, handleKey };
}
