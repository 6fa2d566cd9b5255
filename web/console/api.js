// The admin routes. A change names its player by id, since a name may have passed to somebody else.
import { request } from "./request.js";

/** @import { Match } from "../net/protocol.js" */
/** @import * as T from "./types.js" */

const PAGE_SIZE = 50;

/** @param {string} nameOrId */
const player = (nameOrId) => `players/${encodeURIComponent(nameOrId)}`;
/** @param {string} id */
const account = (id) => player(`id:${id}`);
/** @param {string} id */
const match = (id) => `matches/${encodeURIComponent(id)}`;

/**
 * Passes over the empty pages that a list may have.
 * @param {string} path @param {string} key @param {string | null} cursor @param {Record<string, unknown>} [options]
 */
async function page(path, key, cursor, options) {
  for (;;) {
    const query = Object.entries({ limit: PAGE_SIZE, cursor: cursor ?? "", ...options });
    const answer = await request(
      "GET",
      `${path}?${new URLSearchParams(query.map(([name, value]) => [name, `${value}`]))}`,
    );
    if (answer[key].length || !answer.next) return { items: answer[key], next: answer.next };
    cursor = answer.next;
  }
}
/** @template Item @typedef {Promise<{items: Item[], next: string | null}>} Page */

export const api = {
  /** @type {() => Promise<T.Actor>} */
  me: () => request("GET", "me"),
  /** @type {(name: string, password: string) => Promise<{staff: T.Actor}>} */
  signIn: (name, password) => request("POST", "sign-in", { name, password }),
  signOut: () => request("POST", "sign-out"),
  /** @type {() => Promise<{staff: (T.Named & {role: T.Role, banned: boolean})[]}>} */
  staff: () => request("GET", "staff"),
  /** @type {(id: string, role: string | null, reason: string) => Promise<null>} */
  setRole: (id, role, reason) => request("PUT", `${account(id)}/role`, { role, reason }),

  /** @type {(q: string) => Promise<{players: T.Named[], matches: string[]}>} */
  search: (q) => request("GET", `search?${new URLSearchParams({ q })}`),
  /** @type {(nameOrId: string) => Promise<T.PlayerPage>} */
  player: (nameOrId) => request("GET", player(nameOrId)),
  /** @type {(nameOrId: string, cursor: string | null, limit?: number) => Page<Match>} */
  history: (nameOrId, cursor, limit = PAGE_SIZE) => page(`${player(nameOrId)}/matches`, "matches", cursor, { limit }),
  /** @type {(id: string) => Promise<T.Analysis>} */
  analysis: (id) => request("GET", `${account(id)}/analysis`, undefined, "slow"),
  /** @type {(id: string, reason: string, days?: number) => Promise<null>} */
  ban: (id, reason, days) => request("POST", `${account(id)}/ban`, { reason, days }),
  /** @type {(id: string, reason: string) => Promise<null>} */
  unban: (id, reason) => request("POST", `${account(id)}/unban`, { reason }),
  /** @type {(cursor: string | null) => Page<T.Ban & {player: string | null, player_id: string}>} */
  bans: (cursor) => page("bans", "bans", cursor),
  /** @type {(id: string, name: string, reason: string) => Promise<{player: T.Named}>} */
  rename: (id, name, reason) => request("POST", `${account(id)}/rename`, { name, reason }),
  /** @type {(id: string, reason: string) => Promise<null>} */
  deleteAccount: (id, reason) => request("POST", `${account(id)}/delete`, { reason }),
  /** @type {(id: string, password: string, reason: string) => Promise<null>} */
  resetPassword: (id, password, reason) => request("POST", `${account(id)}/password`, { password, reason }),

  /** @type {(cursor: string | null) => Page<T.Report>} */
  reports: (cursor) => page("reports", "reports", cursor),
  /** @type {(id: string, reason: string) => Promise<null>} */
  closeReport: (id, reason) => request("POST", `reports/${id}/close`, { reason }),
  /** @type {(playerId: string, reason: string) => Promise<null>} */
  closeReports: (playerId, reason) => request("POST", `${account(playerId)}/reports/close`, { reason }),

  /** @type {(id: string) => Promise<T.MatchPage>} */
  match: (id) => request("GET", match(id)),
  /** @type {(id: string) => Promise<{events: T.MatchEvent[], complete: boolean}>} */
  timeline: (id) => request("GET", `${match(id)}/timeline`),
  /** @type {(id: string, loser: number, reason: string) => Promise<Match>} */
  endMatch: (id, loser, reason) => request("POST", `${match(id)}/end`, { loser, reason }),
  /** @type {(id: string, reason: string) => Promise<T.Undone>} */
  voidMatch: (id, reason) => request("POST", `${match(id)}/void`, { reason }, "slow"),
  /** @type {(span: T.Span, reason: string, dry_run: boolean) => Promise<T.Undone>} */
  voidSpan: (span, reason, dry_run) => request("POST", "matches/void", { ...span, reason, dry_run }, "slow"),
  /** @type {(id: string, reason: string, dry_run: boolean) => Promise<T.Undone>} */
  refund: (id, reason, dry_run) => request("POST", `${account(id)}/refund`, { reason, dry_run }, "slow"),

  /** @type {() => Promise<T.Overview>} */
  overview: () => request("GET", "overview"),
  /** @type {(text: string, pause_matches: boolean, reason: string) => Promise<null>} */
  putNotice: (text, pause_matches, reason) => request("PUT", "notice", { text, pause_matches, reason }),
  /** @type {(reason: string) => Promise<null>} */
  liftNotice: (reason) => request("DELETE", "notice", { reason }),
  /** @type {(reason: string) => Promise<null>} */
  acceptLoss: (reason) => request("POST", "store/accept-loss", { reason }),
  /** @type {(cursor: string | null, new_accounts: boolean) => Page<T.AuditEntry>} */
  audit: (cursor, new_accounts) => page("audit", "entries", cursor, { new_accounts }),
};
