// What the player left on the last few screens of this tab, by URL, so that Back and a reload return to it.
import { tabStorage } from "./storage.js";

/** @typedef {Record<string, unknown>} Memory */

const SCREENS_KEPT = 20;

/** @returns {[string, Memory][]} */
function entries() {
  const stored = tabStorage.get("screens");
  return Array.isArray(stored) ? stored.filter(Array.isArray).map(([url, memory]) => [url, Object(memory)]) : [];
}

/** @param {string} url @returns {Memory} */
export const recall = (url) => new Map(entries()).get(url) ?? {};

/** @param {string} url @param {Memory} memory */
export function remember(url, memory) {
  const others = entries().filter(([other]) => other !== url);
  tabStorage.set("screens", [...others, [url, memory]].slice(-SCREENS_KEPT));
}
