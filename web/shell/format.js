// How numbers, times and players are written.
import { h } from "../ui/dom.js";

/** @param {number} ms */
export function clock(ms) {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}

/** Rounds up, so that 0:00 means that the time is over. @param {number} ms */
export const countdown = (ms) => clock(ms + 999);

/** @param {number} change */
export const signed = (change) => (change > 0 ? `+${change}` : change < 0 ? `−${-change}` : "±0");

/** @param {number} change */
export const delta = (change) => h("b", { class: change > 0 ? "gain" : change < 0 ? "loss" : "" }, signed(change));

/** @param {number} count @param {string} one @param {string} [many] */
export const plural = (count, one, many = `${one}s`) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;

/** Rounded up, to minutes once it is a minute and to hours from two. @param {number} ms */
export function duration(ms) {
  const seconds = Math.max(1, Math.ceil(ms / 1000));
  if (seconds < 60) return plural(seconds, "second");
  return seconds < 7200 ? plural(Math.ceil(seconds / 60), "minute") : plural(Math.ceil(seconds / 3600), "hour");
}

/** @param {string} text */
export const capitalize = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** A server's or the engine's message, as a sentence. @param {string} text */
export const sentence = (text) => (/^[a-i]\d/.test(text) ? text : capitalize(text)) + (/[.!?]$/.test(text) ? "" : ".");

/** The server names neither a deleted player nor a banned one, and does not say which it is. */
const UNNAMED = "Unnamed player";

/** @typedef {{name: string | null, bot?: boolean}} Named */

/** For sentences, where a player who is called You must not read as the reader. @param {Named} player */
export const nameOf = ({ name, bot }) => (name?.replace(/^you$/i, "“$&”") ?? UNNAMED) + (bot ? " (bot)" : "");

/** @param {string} name */
export const profileUrl = (name) => `/player/${encodeURIComponent(name)}`;

/**
 * Isolated, so that a right-to-left name cannot reorder the text around it. A bot's label comes first, where a long
 * name cannot push it out of sight.
 * @param {Named} player
 */
export function nameText({ name, bot }) {
  const text = h("bdi", {}, name ?? UNNAMED);
  return bot ? h("bdi", {}, h("small", { class: "bot", title: "A program" }, "BOT"), " ", text) : text;
}

/** What to tell a player whose request failed, and is theirs to repeat. @param {{code: string, message: string}} error */
export const failureText = ({ code, message }) =>
  code === "unavailable" ? "The server is busy. Try again in a moment." : sentence(message);
