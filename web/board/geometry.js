// Where squares and barricades lie in the board's drawing, and which one is at a point.

/** @typedef {0 | 1} Seat */
/** @typedef {{x: number, y: number}} Point */

export const TILE = 80;
export const PITCH = 100;
export const FRAME = 40;
export const SIZE = 2 * FRAME + 8 * PITCH + TILE;
export const FILES = "abcdefghi";
const FIRST = FRAME + TILE / 2;
/** From the middle of a groove, the gap between tiles: as it is drawn, and as far as a mouse or a thumb may miss. */
export const REACH = { drawn: (PITCH - TILE) / 2, mouse: 18, touch: 26 };

/** @param {string} address */
export const isBarricade = (address) => address.length === 3;

/** In steps along files and ranks. @param {string} one @param {string} other */
export const stepsBetween = (one, other) =>
  Math.abs(one.charCodeAt(0) - other.charCodeAt(0)) + Math.abs(one.charCodeAt(1) - other.charCodeAt(1));

/** The seat that plays the action at this index. @param {number} index */
export const seatAt = (index) => /** @type {Seat} */ (index % 2);

/** @param {Seat} seat */
export const other = (seat) => seatAt(seat + 1);

/** @param {number} value @param {number} max */
const clamp = (value, max) => Math.max(0, Math.min(max, value));

/** The middle of a square or a barricade. @param {string} address @param {Seat} bottom @returns {Point} */
export function centre(address, bottom) {
  const half = isBarricade(address) ? 0.5 : 0;
  const file = FILES.indexOf(address[0]) + half;
  const rank = Number(address[1]) - 1 + half;
  return { x: FIRST + PITCH * (bottom ? 8 - file : file), y: FIRST + PITCH * (bottom ? rank : 8 - rank) };
}

/** The nearest square, or with a direction the nearest barricade. @param {Point} point @param {Seat} bottom */
export function nearest({ x, y }, bottom, direction = "") {
  const [across, down] = [(x - FIRST) / PITCH, (y - FIRST) / PITCH];
  /** @param {number} value */
  const snap = (value) => (direction ? clamp(Math.floor(value), 7) : clamp(Math.round(value), 8));
  return `${FILES[snap(bottom ? 8 - across : across)]}${snap(bottom ? down : 8 - down) + 1}${direction}`;
}

/**
 * The barricade along the nearest groove, and how far the point is from the middle of that groove.
 * @param {Point} point @param {Seat} bottom @param {string} [held] The direction to keep where grooves cross.
 */
export function grooveAt(point, bottom, held) {
  const crossing = centre(nearest(point, bottom, "h"), bottom);
  const [toVertical, toHorizontal] = [Math.abs(point.x - crossing.x), Math.abs(point.y - crossing.y)];
  const atCrossing = Math.max(toVertical, toHorizontal) <= REACH.mouse;
  const direction = (atCrossing && held) || (toVertical < toHorizontal ? "v" : "h");
  return { address: nearest(point, bottom, direction), distance: Math.min(toVertical, toHorizontal) };
}

/** The address one step away, as seen on the screen. @param {string} address @param {Point} step @param {Seat} bottom */
export function shifted(address, step, bottom) {
  const { x, y } = centre(address, bottom);
  return nearest({ x: x + step.x * PITCH, y: y + step.y * PITCH }, bottom, address[2]);
}

/** Left for right. @param {string} address */
export const mirrored = (address) =>
  FILES[(isBarricade(address) ? 7 : 8) - FILES.indexOf(address[0])] + address.slice(1);

/** @param {string} address */
export const rotated = (address) => address.slice(0, 2) + (address[2] === "h" ? "v" : "h");
