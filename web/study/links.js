// Links that hold a game. It is in the URL's fragment, which has room for a long one and never reaches the server.
import { engine } from "../table/rules.js";

/** @param {string[]} actions */
const fragment = (actions) => (actions.length ? `#${actions.join(",")}` : "");

/** @param {string[]} actions */
export const reviewUrl = (actions) => `/review/game${fragment(actions)}`;

/** @param {string[]} actions */
export const playOnUrl = (actions) => `/practice${fragment(actions)}`;

/** The game in this page's address, read like any other record. @returns {import("../engine/engine.js").ParsedRecord} */
export function linkedGame() {
  const text = location.hash.slice(1).replaceAll(/%2c|%20/gi, ",");
  return text ? engine.parseRecord(text) : { ok: true, actions: [], note: null };
}
