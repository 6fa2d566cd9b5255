// What the admin routes answer, as docs/admin.md describes it. Only tsc reads this file.

/** @import { Match, Player, ReportReason, Result, Seat, Strikes } from "../net/protocol.js" */

/** @typedef {"moderator" | "admin"} Role */
/** @typedef {{id: string | null, name: string, role: Role}} Actor */
/** @typedef {{id: string, name: string | null, bot?: boolean}} Named */
/** @typedef {{since: number | null, until: number | null, reason: string | null}} Ban */
/** @typedef {{text: string | null, pause_matches: boolean}} Notice */
/** @typedef {{done: boolean, count: number, counted: number, players: number, matches: string[]}} Undone */
/** @typedef {{from: number, to: number, ended_by: string | null}} Span */
/** @typedef {{kind: string, opponent: string | null, opponent_id: string, wins: number, losses: number, short: number}} Flag */

/**
 * @typedef {object} Report
 * @property {string} id
 * @property {string | null} player
 * @property {string} player_id
 * @property {string | null} reporter
 * @property {string} reporter_id
 * @property {string | null} match
 * @property {ReportReason} reason
 * @property {string | null} text
 * @property {number} at
 * @property {number} open
 * @property {{at: number, by: string, reason: string} | null} closed
 */

/**
 * @typedef {object} Detail
 * @property {number | null} [until]
 * @property {string | number} [from]
 * @property {string | number} [to]
 * @property {Role | null} [role]
 * @property {number} [count]
 * @property {Seat} [loser]
 * @property {string | null} [ended_by]
 * @property {string | null} [text]
 * @property {boolean} [pause_matches]
 * @property {string} [failed]
 * @property {string[]} [ignored]
 */
/** @typedef {{at: number, by: string, action: string, reason: string | null, detail?: Detail}} Deed */
/** @typedef {Deed & {by_id: string | null, subject: string, player: string | null, match: string | null}} AuditEntry */

/**
 * @typedef {object} PlayerPage
 * @property {Omit<Player, "name"> & Named} player
 * @property {string | null} match
 * @property {boolean} searching
 * @property {boolean} online
 * @property {number | null} last_seen
 * @property {number} created_at
 * @property {boolean} for_load_tests
 * @property {Role | null} role
 * @property {"guest" | "member" | "load_test" | "deleted" | "missing"} [state]
 * @property {string[]} former_names Those that the staff took away.
 * @property {string[]} [earlier_names] Those that the player gave up.
 * @property {string[]} [providers]
 * @property {Ban | null} ban
 * @property {Strikes | null} strikes
 * @property {Deed[]} sanctions
 * @property {Report[]} reports
 * @property {Report[]} closed_reports
 * @property {Flag[] | null} flags Null while the archive is away.
 */

/** @typedef {{actions: number, agreement: number | null, timed_actions: number, mean_ms: number | null, variation: number | null}} Figures */
/** @typedef {Figures & {flags: string[], matches: (Figures & {match: string})[]}} Analysis */

/**
 * @typedef {object} MatchPage
 * @property {string | null} owner
 * @property {boolean} owner_alive
 * @property {Match} view
 * @property {{at: number, by: string | null, reason: string | null, result: Result} | null} voided
 */

/**
 * @typedef {object} MatchEvent
 * @property {number} at
 * @property {string} kind
 * @property {Seat} [seat]
 * @property {string} [node]
 * @property {string} [cause]
 * @property {number} [version]
 * @property {string} [action]
 * @property {number | null} [took_ms]
 * @property {boolean} [time_lost]
 * @property {string | null} [from]
 * @property {string | null} [uncounted]
 * @property {string | null} [detail]
 */

/**
 * @typedef {object} NodeView
 * @property {string} id
 * @property {string} host
 * @property {string} version
 * @property {boolean} alive
 * @property {boolean} draining
 * @property {boolean} matchmaker
 * @property {number} sockets
 * @property {number} matches
 */

/**
 * @typedef {object} Play
 * @property {number} accounts
 * @property {number} active_today
 * @property {number} active_this_month
 * @property {number} open_reports
 * @property {number} undos_pending
 * @property {{bracket: number, tickets: number}[]} queue
 * @property {number} live_matches
 * @property {Match[]} matches
 */

/**
 * @typedef {object} Overview
 * @property {number} now
 * @property {string} node
 * @property {NodeView[]} nodes
 * @property {Notice} notice
 * @property {{description: string, round_trip_ms: number | null, steady: boolean, lost: boolean}} store
 * @property {{description: string, trouble: string | null} | null} archive
 * @property {Play | null} play
 */

/**
 * One stay at an address. It outlasts the redraws that follow changes, and `signal` aborts when it ends.
 * @typedef {{subject: string, query: URLSearchParams, signal: AbortSignal}} Visit
 */
/** @typedef {{title: string, root: HTMLElement}} View */
/** @typedef {(visit: Visit) => Promise<View | {redirect: string}>} Screen */

export {};
