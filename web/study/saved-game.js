// The practice game, kept on this device so that it survives a reload.
import { deviceStorage } from "../shell/storage.js";
import { engine } from "../table/rules.js";

/**
 * @typedef {object} PracticeGame
 * @property {number} level The bot's, 1 to 5; 0 for two people at one screen.
 * @property {import("../net/protocol.js").Seat} seat The human player's.
 * @property {string[]} actions
 * @property {boolean} routes Whether shortest routes are drawn.
 */

export const LEVELS = ["Beginner", "Casual", "Skilled", "Strong", "Master"];

/** @param {PracticeGame} game */
export const saveGame = (game) => deviceStorage.set("practice", game);

/** @param {string[]} actions */
function isLegalGame(actions) {
  try {
    engine.position(actions);
    return actions.every((action) => /^[a-i][1-9][hv]?$/.test(action));
  } catch {
    return false;
  }
}

/** Null when there is none, or it is damaged. @returns {PracticeGame | null} */
export function savedGame() {
  const { level, seat, actions, routes } = Object(deviceStorage.get("practice"));
  const valid = (level === 0 || (Number.isInteger(level) && LEVELS[level - 1])) && (seat === 0 || seat === 1);
  return valid && Array.isArray(actions) && isLegalGame(actions)
    ? { level, seat, actions, routes: routes === true }
    : null;
}
