// The practice game, kept on this device so that it survives a reload. Every tab shows the same one.
import { deviceStorage, onDeviceChange } from "../shell/storage.js";
import { engine } from "../table/rules.js";

/**
 * @typedef {object} PracticeGame
 * @property {number} id Tells a new game from a change to this one.
 * @property {number} level The bot's, 1 to 5; 0 for two people at one screen.
 * @property {import("../net/protocol.js").Seat} seat The human player's.
 * @property {boolean} byLot Whether that seat was drawn.
 * @property {string[]} actions
 * @property {number} start How many of them were given, and so cannot be undone.
 * @property {boolean} routes Whether shortest routes are drawn.
 */

export const LEVELS = ["Beginner", "Casual", "Skilled", "Strong", "Master"];

/** @param {PracticeGame} game */
export const saveGame = (game) => deviceStorage.set("practice", game);

/** @param {() => void} changed @param {AbortSignal} signal */
export const onSavedElsewhere = (changed, signal) => onDeviceChange("practice", changed, signal);

/** @param {PracticeGame} game */
export const isUnfinished = ({ actions, start }) => actions.length > start && engine.position(actions).winner === null;

/** @param {{level: number | null, seat: number | null}} game */
export function practicePlayers({ level, seat }) {
  if (!level || seat === null) return [{ name: "Blue" }, { name: "Red" }];
  return [0, 1].map((each) =>
    each === seat ? { name: "You" } : { name: `${LEVELS[level - 1]} bot`, detail: `level ${level}` },
  );
}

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
  const { id, level, seat, byLot, actions, start, routes } = Object(deviceStorage.get("practice"));
  const valid = (level === 0 || (Number.isInteger(level) && LEVELS[level - 1])) && (seat === 0 || seat === 1);
  if (!valid || !Array.isArray(actions) || !isLegalGame(actions)) return null;
  const given = Number.isInteger(start) && start > 0 ? Math.min(start, actions.length) : 0;
  return { id: Number(id) || 0, level, seat, byLot: byLot === true, actions, start: given, routes: routes === true };
}
