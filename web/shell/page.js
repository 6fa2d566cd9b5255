// What every screen may need: the tab's title, message pages, toasts, and text for screen readers.
import { byId, h } from "../ui/dom.js";

/** @import { Child } from "../ui/dom.js" */

/** The server writes it into the page. The console has none. */
export const SITE_NAME = document.querySelector("[name=application-name]")?.getAttribute("content") ?? "Barricade";

const titles = { screen: "", urgent: "" };

/** @param {Partial<typeof titles>} change */
function showTitle(change) {
  const { screen, urgent } = Object.assign(titles, change);
  document.title = urgent || screen ? `${urgent || screen} · ${SITE_NAME}` : SITE_NAME;
}

/** @param {string} screen */
export const setTitle = (screen) => showTitle({ screen });

/** It stands in for every screen's title, until it is set to nothing. @param {string} urgent */
export const setUrgentTitle = (urgent) => showTitle({ urgent });

/** A page that is one card. @param {Node} picture @param {string} heading @param {Child[]} body */
export const cardPage = (picture, heading, ...body) =>
  h("div", { class: "page narrow" }, h("div", { class: "card centred" }, picture, h("h1", {}, heading), body));

/** @param {string} title @param {string} text @param {Child[]} buttons */
export function messagePage(title, text, ...buttons) {
  setTitle(title);
  const emblem = h("div", { class: "emblem", "aria-hidden": "true" });
  return cardPage(emblem, title, h("p", { class: "soft" }, text), h("div", { class: "row" }, buttons));
}

/** @param {string} text */
export function announce(text) {
  const log = byId("announcer");
  log.append(h("p", {}, text));
  if (log.childElementCount > 5) log.firstElementChild?.remove();
}

/** A short message that disappears after 4 s. @param {string} text */
export function toast(text) {
  const note = h("p", { class: "toast" }, text);
  document.querySelector(".toast")?.remove();
  byId("notices").append(note);
  announce(text);
  setTimeout(() => note.remove(), 4000);
}
