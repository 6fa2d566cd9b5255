// Sentences, links, and text that somebody else wrote.
import { nameText } from "../../shell/format.js";
import { h } from "../../ui/dom.js";

/** @import { Child } from "../../ui/dom.js" */
/** @import { Named } from "../types.js" */

/** A template whose values may be elements. @param {TemplateStringsArray} parts @param {(Child | Child[])[]} values @returns {Child[]} */
export const words = (parts, ...values) => parts.flatMap((part, index) => [part, values[index]].flat());

/** Isolated, so that its direction marks cannot reorder the console's own words. @param {string} text */
export const quoted = (text) => h("bdi", { class: "quoted" }, text);

/** @param {number} count */
export const number = (count) => count.toLocaleString("en");

/** @param {string} id */
export const code = (id) => h("code", {}, id);

/** By id, which outlasts a rename and a deletion. @param {string} id */
export const playerUrl = (id) => `/console/players/id:${id}`;
/** @param {string} id */
export const matchUrl = (id) => `/console/matches/${id}`;

/** @param {Named} player */
export const playerLink = (player) => h("a", { href: playerUrl(player.id) }, nameText(player));
/** @param {string} id */
export const matchLink = (id) => h("a", { href: matchUrl(id) }, code(id));

/** @param {Child[]} items @returns {Child[]} */
export const commaList = (items) => items.flatMap((item, index) => (index ? [", ", item] : [item]));
