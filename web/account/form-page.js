// The page of a way in: one card, with a heading.
import { h } from "../ui/dom.js";

/** @import { Child } from "../ui/dom.js" */

/** @param {string} heading @param {(Child | Child[])[]} content */
export const formPage = (heading, ...content) =>
  h("div", { class: "page narrow" }, h("div", { class: "card stack way-in" }, h("h1", {}, heading), ...content));
