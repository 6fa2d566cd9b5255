// The shapes that the server sends and takes. Types only: docs/protocol.md is the reference.

/** @typedef {0 | 1} Seat */
/** @typedef {{id: string, name: string, rating: number, trophies: number, league: string, wins: number, losses: number}} Player */
/** @typedef {Player & {rank: {rating: number | null, trophies: number | null} | null}} Profile */
/** @typedef {{players: (Player & {rank: number})[], total: number}} Ladder */
/** @typedef {{winner: Seat, reason: string, rating_change: number[], trophy_change: number[]}} Result */
/** @typedef {{playing: number, searching: number, matches: Match[], window: {start: number, per_sec: number}}} Lobby */

/**
 * @typedef {object} Match
 * @property {string} match
 * @property {boolean} ranked
 * @property {{id: string, name: string | null, rating: number}[]} players
 * @property {string[]} actions
 * @property {number} version
 * @property {Seat | null} turn
 * @property {string[]} pawns
 * @property {number[]} barricades_left
 * @property {(number | null)[]} forfeit_in_ms
 * @property {number | null} idle_forfeit_in_ms
 * @property {Result | null} result
 * @property {number | null} ended_at
 */

/**
 * @typedef {{type: "hello", player: Player | null, match: string | null, queued: boolean, waited_ms: number | null}
 *   | {type: "queued", waited_ms: number}
 *   | {type: "unqueued"} | {type: "uninvited"} | {type: "pong"}
 *   | {type: "state", seat: Seat | null} & Match
 *   | {type: "acted", match: string, version: number, seat: Seat, action: string, barricades_left: number[]}
 *   | {type: "presence", match: string, seat: Seat, forfeit_in_ms: number | null}
 *   | {type: "idle", match: string, seat: Seat, forfeit_in_ms: number}
 *   | {type: "ended", match: string, result: Result}
 *   | {type: "invited", invite: string, expires_in_ms: number}
 *   | {type: "rematch_offered" | "rematch_pending" | "rematch_withdrawn", match: string}
 *   | {type: "refused", code: string, message: string, match?: string | null, version?: number | null}
 * } ServerMessage
 */

/**
 * @typedef {{type: "queue" | "unqueue" | "ping" | "unwatch" | "invite" | "uninvite"}
 *   | {type: "act", match: string, version: number, action: string}
 *   | {type: "resign" | "sync" | "watch" | "rematch" | "unrematch", match: string}
 *   | {type: "accept", invite: string}
 * } ClientMessage
 */

export {};
