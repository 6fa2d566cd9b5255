// Links that hold a game. It is in the URL's fragment, which has room for a long one and never reaches the server.
import { engine } from "../table/rules.js";
import { LEVELS } from "./saved-game.js";

/** @import { Seat } from "../net/protocol.js" */
/**
 * What a link says about its game, in the query.
 * @typedef {object} LinkOptions
 * @property {Seat | null} [side] The seat of the person who plays or played it.
 * @property {number | null} [level] The bot's, or 0 for two people at one screen.
 * @property {number | null} [ply] The position to show, as a number of actions.
 */

/** @param {string} path @param {string[]} actions @param {LinkOptions} options */
export function gameUrl(path, actions, options) {
  const given = Object.entries(options).filter(([, value]) => value != null);
  const query = String(new URLSearchParams(given.map(([name, value]) => [name, String(value)])));
  return path + (query && `?${query}`) + (actions.length ? `#${actions.join(",")}` : "");
}

/** @param {string[]} actions @param {LinkOptions} [options] */
export const reviewUrl = (actions, options = {}) => gameUrl("/review/game", actions, options);

/** @param {import("./saved-game.js").PracticeGame} game */
export const practiceReviewUrl = ({ actions, seat, level }) => reviewUrl(actions, { side: level ? seat : null, level });

/** @param {string[]} actions @param {Seat | null} [side] @param {number | null} [level] */
export const playOnUrl = (actions, side, level) => gameUrl("/practice", actions, { side, level });

/** The game in this page's address, read like any other record. @returns {import("../engine/engine.js").ParsedRecord} */
export function linkedGame() {
  const text = location.hash.slice(1).replaceAll(/%2c|%20/gi, ",");
  return text ? engine.parseRecord(text) : { ok: true, actions: [], note: null };
}

/** Each is null if it is absent or out of range. @param {URLSearchParams} query */
export function linkOptions(query) {
  /** @param {string} name @param {number} max */
  function number(name, max) {
    const text = query.get(name) ?? "";
    return /^\d+$/.test(text) && Number(text) <= max ? Number(text) : null;
  }
  const side = /** @type {Seat | null} */ (number("side", 1));
  return { side, level: number("level", LEVELS.length), ply: number("ply", Number.MAX_SAFE_INTEGER) };
}
