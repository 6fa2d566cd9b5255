// How numbers, times and players are written.
import { h } from "../ui/dom.js";

/** @param {number} ms */
export function clock(ms) {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}

/** @param {number} change */
export const signed = (change) => (change > 0 ? `+${change}` : change < 0 ? `−${-change}` : "±0");

/** @param {number} change */
export const delta = (change) => h("b", { class: change > 0 ? "gain" : change < 0 ? "loss" : "" }, signed(change));

/** @param {number} count @param {string} one @param {string} [many] */
export const plural = (count, one, many = `${one}s`) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;

/** @param {string} text */
export const capitalize = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** A server's or the engine's message, as a sentence. @param {string} text */
export const sentence = (text) => (/^[a-i]\d/.test(text) ? text : capitalize(text)) + (/[.!?]$/.test(text) ? "" : ".");

const DELETED = "Deleted player";

/** For sentences, where a player who is called You must not read as the reader. @param {{name: string | null}} player */
export const nameOf = ({ name }) => name?.replace(/^you$/i, "“$&”") ?? DELETED;

/** @param {string} name */
export const profileUrl = (name) => `/player/${encodeURIComponent(name)}`;

/** Isolated, so that a right-to-left name cannot reorder the text around it. @param {{name: string | null}} player */
export const nameText = ({ name }) => h("bdi", {}, name ?? DELETED);

/** What to tell a player whose request failed, and is theirs to repeat. @param {{code: string, message: string}} error */
export const failureText = ({ code, message }) =>
  code === "unavailable" ? "The server is busy. Try again in a moment." : sentence(message);
