// The lines that Learn teaches, apart from its texts, so that review can name them without loading those.
import { isBarricade, mirrored } from "../board/geometry.js";

/** A reply that makes no difference to the opening. */
const ANY = "*";

/** By the engine's name for each. Every line is also taught mirrored. @type {Record<string, string[]>} */
const LINES = {
  Reed: [`c6h ${ANY} f6h`],
  "Reed, countered": ["c6h a6h f6h h6h"],
  Shiller: ["e2 e8 e3 e7 e4 e6 c1v", "e2 e8 e3 e7 e4 e6 d1v"],
};

/** @param {string} name */
function patterns(name) {
  const lines = LINES[name].map((line) => line.split(" "));
  return [...lines, ...lines.map((line) => line.map((action) => (action === ANY ? ANY : mirrored(action)))).reverse()];
}

/** Every way to play an opening. Where any reply will do, red steps forward. @param {string} name */
export const linesOf = (name) => patterns(name).map((line) => line.map((action) => (action === ANY ? "e8" : action)));

/**
 * The opening that teaches the action at `index`, if the game has followed it so far. What an opening teaches is its
 * barricades: the steps before them begin most games.
 * @param {readonly string[]} actions @param {number} index @returns {string | null}
 */
export function taughtOpening(actions, index) {
  /** @param {string[]} line */
  const teaches = (line) =>
    isBarricade(line[index] ?? "") && line.slice(0, index + 1).every((each, ply) => [ANY, actions[ply]].includes(each));
  return Object.keys(LINES).find((name) => patterns(name).some(teaches)) ?? null;
}
