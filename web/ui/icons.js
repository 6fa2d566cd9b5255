// Line icons on a 24-unit grid.
import { h, svg } from "./dom.js";

const PATHS = {
  first: "M6 6v12M18 6l-7 6 7 6",
  back: "M15 6l-7 6 7 6",
  forward: "M9 6l7 6-7 6",
  last: "M18 6v12M6 6l7 6-7 6",
  flip: "M8 20V5M4 9l4-4 4 4M16 4v15M12 15l4 4 4-4",
  sound: "M4 10v4h4l5 4V6l-5 4zM16 9a4 4 0 0 1 0 6M19 6a8 8 0 0 1 0 12",
  muted: "M4 10v4h4l5 4V6l-5 4zM17 10l4 4M21 10l-4 4",
  theme: "M20 14a8 8 0 1 1-10-10 7 7 0 0 0 10 10z",
  person: "M8 8a4 4 0 1 0 8 0 4 4 0 1 0-8 0M4 21a8 6 0 0 1 16 0",
  keys: "M3 7h18v11H3zM7 11h0M11 11h0M15 11h0M18 11h0M8 15h8",
  rotate: "M20 12a8 8 0 1 1-3-6l3 3M20 4v5h-5",
  check: "M5 13l4 4L19 7",
  close: "M6 6l12 12M18 6L6 18",
  flag: "M6 21V4h12l-3 4 3 5H6",
  undo: "M9 14L4 9l5-5M4 9h10a5 5 0 0 1 0 11h-3",
  hint: "M10 21h4M9 17c0-3-3-4-3-8a6 6 0 0 1 12 0c0 4-3 5-3 8z",
  route: "M5 20v-7h7V7h8M17 4l3 3-3 3",
  link: "M10 14l4-4M11 6l1-1a5 5 0 0 1 7 7l-1 1M13 18l-1 1a5 5 0 0 1-7-7l1-1",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  plus: "M12 5v14M5 12h14",
};

/** @typedef {keyof typeof PATHS} IconName */

/** @param {IconName} name */
export const icon = (name) =>
  svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: PATHS[name] }));

/** @param {IconName} name @param {string} label @param {() => unknown} onclick */
export const iconButton = (name, label, onclick) =>
  h("button", { type: "button", class: "icon-button", "aria-label": label, title: label, onclick }, icon(name));
