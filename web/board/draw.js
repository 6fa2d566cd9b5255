// Turns a board's state into SVG. Pawns and barricades keep their elements, so that CSS can animate them.
import { fill, svg } from "../ui/dom.js";
import { centre, isBarricade, SIZE } from "./geometry.js";
import { barricade, background, pawn, square } from "./pieces.js";

/** @import { Seat } from "./geometry.js" */
/** @typedef {{address: string, by: "mouse" | "touch" | "keys", reason: string | null}} Preview */

/**
 * @typedef {object} BoardState
 * @property {Seat} bottom The seat that starts at the bottom.
 * @property {string[]} pawns
 * @property {{address: string, seat: Seat}[]} barricades
 * @property {Seat | null} turn
 * @property {{action: string, from: string | null} | null} last
 * @property {Set<string>} legal What may be played here and now. If empty, the board takes no input.
 * @property {string[][] | null} routes
 * @property {string | null} hint
 * @property {Preview | null} preview
 * @property {string | null} note A message on the board that is not about a preview.
 */

/** Drawn under the pieces. @param {BoardState} state */
function marks({ bottom, turn, legal, last, pawns, routes, hint }) {
  const targets = [...legal].filter((address) => !isBarricade(address));
  return [
    last?.from && square(last.from, bottom, "last from"),
    last && !isBarricade(last.action) && square(last.action, bottom, "last"),
    turn !== null && square(pawns[turn], bottom, `to-move seat-${turn}`),
    ...(routes ?? []).map((route, seat) => {
      // Side by side, so that neither hides the other where they share squares.
      const offset = seat ? 11 : -11;
      const points = [pawns[seat], ...route].map((address) => centre(address, bottom));
      const d = `M${points.map(({ x, y }) => `${x + offset} ${y + offset}`).join("L")}`;
      return svg("path", { class: `route seat-${seat}`, d });
    }),
    ...targets.map((address) => {
      const { x, y } = centre(address, bottom);
      return svg("circle", { class: `target seat-${turn}`, cx: x, cy: y, r: 14, "data-address": address });
    }),
    hint && !isBarricade(hint) && square(hint, bottom, "hint"),
  ];
}

/** Drawn over the pieces. @param {BoardState} state */
function overlays({ bottom, turn, legal, preview, hint }) {
  const shown = [hint && isBarricade(hint) && barricade(hint, bottom, "hint")];
  if (!preview || turn === null) return shown;
  const { address } = preview;
  const { x, y } = centre(address, bottom);
  const allowed = legal.has(address);
  const kind = `preview seat-${turn}${allowed ? "" : " illegal"}`;
  shown.push(isBarricade(address) ? barricade(address, bottom, kind) : square(address, bottom, kind));
  const place = { transform: `translate(${x} ${y})` };
  if (allowed && !isBarricade(address)) shown.push(svg("g", { class: "ghost", ...place }, pawn(turn)));
  if (!allowed && preview.reason) {
    const cross = svg("path", { d: "M-9-9l18 18m0-18l-18 18" });
    shown.push(svg("g", { class: "cross", ...place }, svg("circle", { r: 23 }), cross));
  }
  return shown;
}

export function createDrawing() {
  const [base, under, barricades, over] = [svg("g"), svg("g"), svg("g"), svg("g")];
  const pawns = [pawn(0), pawn(1)];
  const root = svg(
    "svg",
    { viewBox: `0 0 ${SIZE} ${SIZE}`, "aria-hidden": "true" },
    base,
    under,
    barricades,
    pawns,
    over,
  );
  /** @type {Map<string, SVGElement>} */
  const placed = new Map();
  /** @type {number | null} */
  let drawnBottom = null;

  /** @param {BoardState} state */
  function draw(state) {
    const { bottom } = state;
    const redrawAll = bottom !== drawnBottom;
    if (redrawAll) fill(base, background(bottom));
    drawnBottom = bottom;

    const wanted = new Map(state.barricades.map((each) => [`${each.address} ${each.seat} ${bottom}`, each]));
    for (const [key, element] of placed) {
      if (wanted.has(key)) continue;
      element.remove();
      placed.delete(key);
    }
    for (const [key, { address, seat }] of wanted) {
      const element =
        placed.get(key) ??
        barricades.appendChild(barricade(address, bottom, `placed seat-${seat}${redrawAll ? "" : " new"}`));
      placed.set(key, element);
      element.classList.toggle("latest", address === state.last?.action);
    }

    state.pawns.forEach((address, seat) => {
      const { x, y } = centre(address, bottom);
      pawns[seat].style.transform = `translate(${x}px, ${y}px)`;
      pawns[seat].dataset.address = address;
    });
    fill(under, marks(state));
    fill(over, overlays(state));
  }
  return { root, draw };
}
