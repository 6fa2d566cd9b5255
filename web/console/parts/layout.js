// The pieces that screens are built from.
import { h, linkButton } from "../../ui/dom.js";
import { zoneText } from "./time.js";

/** @import { Child } from "../../ui/dom.js" */
/** @import { View } from "../types.js" */
/** @typedef {Child | Child[]} Content */

/** @param {string} title @param {Content[]} content The first is the heading, and what stands with it. @returns {View} */
export const view = (title, ...content) => ({
  title,
  root: h("div", { class: "page" }, ...content, fine(`Times are in ${zoneText()}.`)),
});

/** @param {Content} title @param {Content} [about] @param {Content} [controls] */
export const heading = (title, about, controls) =>
  h(
    "div",
    { class: "row apart" },
    h("div", { class: "stack tight" }, h("h1", {}, title), about && h("p", { class: "soft" }, about)),
    controls && h("div", { class: "row" }, controls),
  );

/** @param {Content} title @param {Content[]} content */
export const card = (title, ...content) => h("section", { class: "card stack" }, h("h2", {}, title), ...content);

/** @param {Content} text */
export const soft = (text) => h("p", { class: "soft" }, text);
/** @param {Content} text */
export const fine = (text) => h("p", { class: "fine" }, text);

/** @typedef {"" | "good" | "bad"} Tone */
/** @param {string} text @param {Tone} [tone] */
export const badge = (text, tone = "") => h("span", { class: `badge ${tone}` }, text);
/** @param {Tone} tone @param {Content[]} content */
export const callout = (tone, ...content) => h("div", { class: `callout stack tight ${tone}` }, ...content);

/** A pair without a value is left out. @param {[string, Content][]} pairs */
export const facts = (pairs, kind = "facts") =>
  h(
    "dl",
    { class: kind },
    pairs.map(([name, value]) => Boolean(value) && h("div", {}, h("dt", {}, name), h("dd", {}, value))),
  );

/** On a phone each row becomes a block, with the columns' names beside its cells. @param {string[]} columns @param {Content[][]} rows @param {string} empty */
export function table(columns, rows, empty) {
  if (!rows.length) return soft(empty);
  const names = columns.map((name) => h("th", { scope: "col" }, name));
  /** @param {Content} cell @param {number} index */
  const cellOf = (cell, index) => h("td", { "data-label": columns[index] }, cell !== null && h("div", {}, cell));
  const body = rows.map((row) => h("tr", {}, row.map(cellOf)));
  return h("table", {}, h("thead", {}, h("tr", {}, names)), h("tbody", {}, body));
}

/** Each page of a list has its own address, so Back and a reload keep the place. @param {string | null} next */
export function pager(next) {
  const query = new URLSearchParams(location.search);
  const isFirst = !query.has("cursor");
  query.delete("cursor");
  const first = !isFirst && linkButton("First page", `${location.pathname}?${query}`);
  if (next) query.set("cursor", next);
  const following = next && linkButton("Next page", `${location.pathname}?${query}`);
  return (first || following) && h("nav", { class: "row", "aria-label": "Pages" }, first, following);
}
