// The HTTP API. The browser sends the cookie; scripts never keep the token.

/** @import { Ladder, Lobby, Match, Player, Profile } from "./protocol.js" */

const PATIENCE_MS = 15_000;

export class ApiError extends Error {
  /** @param {string} code @param {string} message @param {number} status */
  constructor(code, message, status) {
    super(message);
    this.code = code;
    this.status = status;
  }
}

/** @template T @param {string} path @param {object} [body] Makes it a POST. @returns {Promise<T>} */
async function request(path, body) {
  const post = body && { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  let response, answer;
  try {
    response = await fetch(`/api/v1/${path}`, { ...post, signal: AbortSignal.timeout(PATIENCE_MS) });
    answer = response.status === 204 ? null : await response.json();
  } catch {
    throw new ApiError("unreachable", "The server cannot be reached. Check your connection.", 0);
  }
  if (response.ok) return answer;
  throw new ApiError(answer?.code ?? "unavailable", answer?.message ?? "The server is not ready.", response.status);
}

/** For `catch`: an unknown or malformed name or id becomes null. @param {unknown} error */
function nullIfUnknown(error) {
  if (error instanceof ApiError && (error.status === 404 || error.status === 400)) return null;
  throw error;
}

const part = encodeURIComponent;

export const api = {
  /** @returns {Promise<{player: Player | null, match: string | null}>} */
  session: () => request("session"),
  /** @param {string} route @param {string} name @param {string} password @returns {Promise<{player: Player}>} */
  enter: (route, name, password) => request(route, { name, password }),
  signOut: () => request("sign-out", {}),
  /** @param {string} password @param {string} replacement */
  changePassword: (password, replacement) => request("me/password", { password, new_password: replacement }),
  /** @param {string} password */
  deleteAccount: (password) => request("me/delete", { password }),
  /** @returns {Promise<Lobby>} */
  lobby: () => request("lobby"),
  /** @param {string} id @returns {Promise<Match | null>} */
  match: (id) => request(`matches/${part(id)}`).catch(nullIfUnknown),
  /** @param {string} name @returns {Promise<Profile | null>} */
  player: (name) => request(`players/${part(name)}`).catch(nullIfUnknown),
  /** @param {string} name @param {string | null} cursor @returns {Promise<{matches: Match[], next: string | null}>} */
  history: (name, cursor) =>
    request(`players/${part(name)}/matches?limit=30${cursor ? `&cursor=${part(cursor)}` : ""}`),
  /** @param {string} by @param {number} limit @param {number} offset @returns {Promise<Ladder>} */
  ladder: (by, limit, offset) => request(`ladder?by=${by}&limit=${limit}&offset=${offset}`),
  /** @param {string} id @returns {Promise<{from: Player}>} */
  invite: (id) => request(`invites/${part(id)}`),
};
