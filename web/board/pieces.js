// The drawings that a board is made of. The pawns differ in shape as well as in colour.
import { h, svg } from "../ui/dom.js";
import { centre, FILES, FRAME, PITCH, SIZE, TILE } from "./geometry.js";

/** @import { Seat } from "./geometry.js" */

const BODY = "M-24 26c0-9 14-11 16-29h16c2 18 16 20 16 29c0 10-48 10-48 0z";
const HEADS = ["M-16-18a16 16 0 1 0 32 0a16 16 0 1 0-32 0z", "M0-38l18 19L0 1l-18-20z"];
const COLLAR = "M-13-5h26a3.5 3.5 0 0 1 0 7h-26a3.5 3.5 0 0 1 0-7z";
const FLAG = "M-9 16v-32l24 9-20 8v15z";

/** @param {Seat} seat */
export function pawn(seat) {
  const parts = [BODY, HEADS[seat], COLLAR];
  return svg(
    "g",
    { class: `pawn seat-${seat}` },
    svg("ellipse", { class: "shadow", cx: 3, cy: 30, rx: 28, ry: 8 }),
    svg("path", { class: "rim", d: parts.join("") }),
    parts.flatMap((d) => [svg("path", { class: "paint", d }), svg("path", { d, fill: "url(#sheen)" })]),
  );
}

/** A pawn by itself, to stand beside a name. @param {Seat} seat */
export const pawnIcon = (seat) =>
  svg("svg", { class: "pawn-icon", viewBox: "-36 -42 72 84", "aria-hidden": "true" }, pawn(seat));

/** The animation on a waiting screen. */
export const waitingPawns = () => h("div", { class: "waiting" }, pawnIcon(0), pawnIcon(1));

/** @param {string} address @param {Seat} bottom @param {string} kind */
export function barricade(address, bottom, kind) {
  const { x, y } = centre(address, bottom);
  const [width, height] = address[2] === "h" ? [PITCH + TILE + 4, 22] : [22, PITCH + TILE + 4];
  const box = { x: x - width / 2, y: y - height / 2, width, height, rx: 6 };
  return svg(
    "g",
    { class: `barricade ${kind}`, "data-address": address },
    kind.startsWith("preview") &&
      svg("rect", { class: "halo", x: box.x - 9, y: box.y - 9, width: width + 18, height: height + 18, rx: 14 }),
    svg("rect", { ...box, class: "shadow", x: box.x + 2, y: box.y + 6 }),
    svg("rect", { ...box, class: "paint" }),
    svg("path", { class: "glint", d: `M${box.x + 7} ${box.y + 6}${width > height ? "h" : "v"}170` }),
    svg("circle", { class: "pin", cx: x, cy: y, r: 6 }),
  );
}

/** @param {string} address @param {Seat} bottom @param {string} kind */
export function square(address, bottom, kind) {
  const { x, y } = centre(address, bottom);
  const box = { x: x - TILE / 2, y: y - TILE / 2, width: TILE, height: TILE, rx: 9 };
  return svg("rect", { ...box, class: kind, "data-address": address });
}

/** The frame, tiles, goal ranks and coordinates. @param {Seat} bottom */
export function background(bottom) {
  const addresses = [...FILES].flatMap((file) => [...FILES].map((_, rank) => `${file}${rank + 1}`));
  /** One path for many tiles keeps the DOM small on a page of boards. @param {string[]} some @param {number} [drop] */
  const tiles = (some, drop = 0) =>
    some
      .map((address) => centre(address, bottom))
      .map(({ x, y }) => `M${x - 31} ${y - 40 + drop}h62q9 0 9 9v62q0 9-9 9h-62q-9 0-9-9v-62q0-9 9-9z`)
      .join("");
  const goals = ["9", "1"].flatMap((rank, seat) => {
    const row = addresses.filter((address) => address[1] === rank);
    const flags = row
      .map((address) => centre(address, bottom))
      .map(({ x, y }) => svg("path", { class: `flag seat-${seat}`, d: FLAG, transform: `translate(${x} ${y})` }));
    return [svg("path", { class: `goal seat-${seat}`, d: tiles(row) }), ...flags];
  });
  const labels = [...FILES].flatMap((file, index) => {
    const { x, y } = centre(`${file}${index + 1}`, bottom);
    return [svg("text", { x, y: SIZE - 17 }, file), svg("text", { x: 16, y }, index + 1)];
  });
  const bed = { x: FRAME - 8, y: FRAME - 8, width: SIZE - 2 * FRAME + 16, height: SIZE - 2 * FRAME + 16, rx: 14 };
  return [
    svg("rect", { class: "frame", width: SIZE, height: SIZE, rx: 22 }),
    svg("rect", { class: "bed", ...bed }),
    svg("path", { class: "tile-edge", d: tiles(addresses, 4) }),
    svg("path", { class: "tile", d: tiles(addresses) }),
    svg("path", {
      class: "tile-darker",
      d: tiles(addresses.filter((_, index) => (index * index + 3 * index) % 11 < 4)),
    }),
    svg("rect", { width: SIZE, height: SIZE, rx: 22, fill: "url(#grain)" }),
    ...goals,
    svg("g", { class: "coordinates" }, labels),
  ];
}
