// Picks among the legal actions that the server lists: now and then any of them, otherwise a step toward the goal.

/**
 * @typedef {object} Match
 * @property {string[]} actions
 * @property {string[]} legal
 * @property {number | null} turn
 * @property {{winner: number} | null} result
 */

const SIZE = 9;
const ANY_ACTION_CHANCE = 0.25;

/**
 * A square's number, counting along the ranks from a1.
 * @param {string} address
 */
function square(address) {
  return (Number(address[1]) - 1) * SIZE + address.charCodeAt(0) - "a".charCodeAt(0);
}

/**
 * The steps from each square to a seat's goal rank.
 * @param {string[]} actions
 * @param {number} seat
 */
function distances(actions, seat) {
  /** @type {(ending: string, along: number) => Set<number>} */
  const closed = (ending, along) =>
    new Set(actions.filter((action) => action[2] === ending).flatMap((at) => [square(at), square(at) + along]));
  const [closedAbove, closedRight] = [closed("h", 1), closed("v", SIZE)];
  const steps = new Map(Array.from({ length: SIZE }, (_, file) => [file + (seat === 0 ? SIZE * (SIZE - 1) : 0), 0]));
  // A Map visits the entries that are added while it is walked, which makes it the search's queue.
  for (const [at, distance] of steps) {
    /** @type {[number, boolean][]} */
    const neighbours = [
      [at + SIZE, at < SIZE * (SIZE - 1) && !closedAbove.has(at)],
      [at - SIZE, at >= SIZE && !closedAbove.has(at - SIZE)],
      [at + 1, at % SIZE < SIZE - 1 && !closedRight.has(at)],
      [at - 1, at % SIZE > 0 && !closedRight.has(at - 1)],
    ];
    for (const [next, open] of neighbours) if (open && !steps.has(next)) steps.set(next, distance + 1);
  }
  return steps;
}

/**
 * @param {Match} match
 * @param {number} seat
 */
export function choose({ actions, legal }, seat) {
  if (Math.random() < ANY_ACTION_CHANCE) return legal[Math.floor(Math.random() * legal.length)];
  const steps = distances(actions, seat);
  /** @param {string} action */
  const left = (action) => steps.get(square(action)) ?? SIZE * SIZE;
  return legal.filter((action) => action.length === 2).sort((one, other) => left(one) - left(other))[0] ?? legal[0];
}
