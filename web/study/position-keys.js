// Names a position so that every way of reaching it, and every reflection of it, gets the same name.
import { isBarricade, mirrored, other, seatAt } from "../board/geometry.js";
import { piecesAfter } from "../board/board.js";

/** The same address, seen from the other baseline. @param {string} address */
const upended = (address) => address[0] + ((isBarricade(address) ? 9 : 10) - Number(address[1])) + address.slice(2);

/**
 * It is written from the side of the seat to move. Who placed a barricade is left out: the advice is nearly the same.
 * @param {string[]} pawns @param {string[]} barricades @param {import("../net/protocol.js").Seat} turn
 */
function keyOf(pawns, barricades, turn) {
  const pieces = [pawns[turn], pawns[other(turn)], ...barricades].map((address) => (turn ? upended(address) : address));
  const spellings = [pieces, pieces.map(mirrored)].map(([mover, waiter, ...rest]) => [mover, waiter, ...rest.sort()]);
  return spellings.map(String).sort()[0];
}

/** The key of the start, and of the position after each action. @param {readonly string[]} actions */
export function positionKeys(actions) {
  const { pawns } = piecesAfter([]);
  /** @type {string[]} */
  const barricades = [];
  const keys = [keyOf(pawns, barricades, 0)];
  actions.forEach((action, index) => {
    if (isBarricade(action)) barricades.push(action);
    else pawns[seatAt(index)] = action;
    keys.push(keyOf(pawns, barricades, seatAt(index + 1)));
  });
  return keys;
}

/** The key of the position after `actions` and each one of `choices`. @param {string[]} actions @param {string[]} choices */
export function nextKeys(actions, choices) {
  const { pawns, barricades } = piecesAfter(actions);
  const built = barricades.map(({ address }) => address);
  const turn = seatAt(actions.length);
  return choices.map((action) =>
    isBarricade(action)
      ? keyOf(pawns, [...built, action], other(turn))
      : keyOf(pawns.with(turn, action), built, other(turn)),
  );
}
