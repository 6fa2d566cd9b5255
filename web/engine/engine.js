// The rules, the bot and the record reader, as WebAssembly built from engine/. Works in a page and in a Worker.
// A game is always the list of its addresses; a method throws if that list is not a legal game.

/** @typedef {0 | 1} Seat */

/** @typedef {"engine" | "rules"} Build "rules" is far smaller, and lacks the methods for records and the bot. */

/**
 * @typedef {object} Position
 * @property {Seat} turn The seat to move; after a win, the loser.
 * @property {Seat | null} winner
 * @property {[string, string]} pawns
 * @property {{address: string, seat: Seat}[]} barricades In the order placed, with who placed each.
 * @property {[number, number]} barricadesLeft
 * @property {string[]} legal Sorted; empty once the game is won.
 * @property {[string[], string[]]} routes A shortest route for each seat, without the square it stands on.
 * @property {string | null} opening The name of the opening that the game began with.
 */

/**
 * @typedef {"game_over" | "no_pass" | "occupied" | "too_far" | "blocked" | "straight_jump_open"
 *   | "no_barricades_left" | "overlaps" | "crosses" | "cuts_route" | "bad_address"} Rule
 */

/**
 * @typedef {object} Refusal
 * @property {Rule} rule
 * @property {string} message The rule in words, with no capital or full stop.
 * @property {Seat | null} seat For `cuts_route`, whose route it would cut.
 */

/** @typedef {{name: string, actions: string[]}} Opening */

/**
 * A record's actions, with a note if something had to be assumed; or why it was refused, with the number
 * (from 1) and text of the action at fault, if it was one.
 * @typedef {{ok: true, actions: string[], note: string | null}
 *   | {ok: false, message: string, number: number | null, text: string | null}} ParsedRecord
 */

/**
 * @typedef {object} Analysis
 * @property {number} evaluation Seat 0's chance of winning, from 0 to 1.
 * @property {string | null} best The best action; null once the game is won.
 * @property {number} loss How much of the mover's chance the action played here gave away, from 0 to 1.
 */

/**
 * @typedef {object} Exports
 * @property {WebAssembly.Memory} memory
 * @property {(length: number) => number} request
 * @property {() => number} answer
 * @property {() => number} position
 * @property {() => number} distances
 * @property {() => number} check
 * @property {() => number} openings
 * @property {() => number} read_record
 * @property {() => number} write_record
 * @property {(level: number, seed: number) => number} best
 * @property {(index: number) => number} analyse
 */

// Enough for the engine to see that a record is over its limit, without copying all of a huge one.
const MAX_RECORD_LENGTH = 1_000_001;

export class Engine {
  #wasm;

  /** @param {WebAssembly.Instance} instance */
  constructor(instance) {
    this.#wasm = /** @type {Exports} */ (/** @type {unknown} */ (instance.exports));
  }

  /**
   * @param {readonly string[]} actions
   * @returns {Position}
   */
  position(actions) {
    return /** @type {Position} */ (this.#call(actions.join(" "), this.#wasm.position));
  }

  /**
   * The lengths of both shortest routes at the start and after each action.
   * @param {readonly string[]} actions
   * @returns {[number, number][]}
   */
  distances(actions) {
    return /** @type {[number, number][]} */ (this.#call(actions.join(" "), this.#wasm.distances));
  }

  /**
   * Why `action` may not follow `actions`, or null if it may.
   * @param {readonly string[]} actions
   * @param {string} action
   * @returns {Refusal | null}
   */
  check(actions, action) {
    return /** @type {Refusal | null} */ (this.#call(`${actions.join(" ")}\n${action}`, this.#wasm.check));
  }

  /**
   * The named openings, each with one way to play it.
   * @returns {Opening[]}
   */
  openings() {
    return /** @type {Opening[]} */ (this.#call("", this.#wasm.openings));
  }

  /**
   * Reads a record in any of the usual styles, a game's JSON, or a link that holds a game.
   * @param {string} record
   * @returns {ParsedRecord}
   */
  parseRecord(record) {
    return /** @type {ParsedRecord} */ (this.#call(record.slice(0, MAX_RECORD_LENGTH), this.#wasm.read_record));
  }

  /**
   * The game as text to copy, like "1. e2 e8 2. e3h".
   * @param {readonly string[]} actions
   * @returns {string}
   */
  writeRecord(actions) {
    return /** @type {string} */ (this.#call(actions.join(" "), this.#wasm.write_record));
  }

  /**
   * The bot's action, or null once the game is won. Takes up to a second, so call it in a Worker.
   * @param {number} level 1 to 5.
   * @param {readonly string[]} actions
   * @param {number} seed A 32-bit whole number; the same one gives the same action.
   * @returns {string | null}
   */
  best(level, actions, seed) {
    return /** @type {string | null} */ (this.#call(actions.join(" "), () => this.#wasm.best(level, seed)));
  }

  /**
   * Judges the position after `index` actions, and the action played in it if there is one. Takes about a
   * tenth of a second, so call it in a Worker.
   * @param {readonly string[]} actions
   * @param {number} index 0 to `actions.length`.
   * @returns {Analysis}
   */
  analyse(actions, index) {
    const millionths = /** @type {Analysis} */ (this.#call(actions.join(" "), () => this.#wasm.analyse(index)));
    return { ...millionths, evaluation: millionths.evaluation / 1e6, loss: millionths.loss / 1e6 };
  }

  /**
   * @param {string} request
   * @param {() => number} run
   * @returns {unknown}
   */
  #call(request, run) {
    const bytes = new TextEncoder().encode(request);
    // A call may grow the memory and so detach its buffer: each view is made after the call before it.
    const start = this.#wasm.request(bytes.length);
    new Uint8Array(this.#wasm.memory.buffer, start, bytes.length).set(bytes);
    const length = run();
    const json = new TextDecoder().decode(new Uint8Array(this.#wasm.memory.buffer, this.#wasm.answer(), length));
    /** @type {{value?: unknown, error?: string}} */
    const answer = JSON.parse(json);
    if (answer.error !== undefined) throw new Error(answer.error);
    return answer.value;
  }
}

/**
 * Fetches and starts the engine. Call it once in each page or Worker, and keep the result.
 * @param {Build} [build]
 * @returns {Promise<Engine>}
 */
export async function loadEngine(build = "engine") {
  const response = await fetch(new URL(`./${build}.wasm`, import.meta.url));
  if (!response.ok) throw new Error(`the engine could not be loaded: status ${response.status}`);
  const { instance } = await WebAssembly.instantiate(await response.arrayBuffer());
  return new Engine(instance);
}
