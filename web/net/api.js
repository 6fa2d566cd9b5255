// The HTTP API. The browser sends the cookie; scripts never keep the token.

/** @import { Answer, Input, Method, Path } from "../../tests/api/request-types.ts" */
/** @typedef {import("./protocol.js").Code | "unreachable"} ErrorCode */

const TIMEOUT_MS = 15_000;

/** @satisfies {Path<"get">} */
export const SOCKET_PATH = "/api/v1/ws";

export class ApiError extends Error {
  /** @param {ErrorCode} code @param {string} message @param {number} status */
  constructor(code, message, status) {
    super(message);
    this.code = code;
    this.status = status;
  }
}

/**
 * @template {Method} M @template {Path<M>} P
 * @param {M} method @param {P} path @param {Input<M, P>} input @returns {Promise<Answer<M, P>>}
 */
async function request(method, path, input) {
  const { params, query = {}, body = {} } = Object(input);
  const search = String(new URLSearchParams(Object.entries(query).filter(([, value]) => value !== null)));
  const url = path.replace(/{(\w+)}/g, (_, name) => encodeURIComponent(params[name])) + (search && `?${search}`);
  const json = method === "post" && { headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  let response, answer;
  try {
    response = await fetch(url, { method, ...json, signal: AbortSignal.timeout(TIMEOUT_MS) });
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

export const api = {
  session: () => request("get", "/api/v1/session", {}),
  /** @param {string} name @param {string} password */
  signUp: (name, password) => request("post", "/api/v1/sign-up", { body: { name, password } }),
  /** @param {string} name @param {string} password */
  signIn: (name, password) => request("post", "/api/v1/sign-in", { body: { name, password } }),
  signOut: () => request("post", "/api/v1/sign-out", {}),
  /** @param {string} password @param {string} replacement */
  changePassword: (password, replacement) =>
    request("post", "/api/v1/me/password", { body: { password, new_password: replacement } }),
  /** @param {string} password */
  deleteAccount: (password) => request("post", "/api/v1/me/delete", { body: { password } }),
  lobby: () => request("get", "/api/v1/lobby", {}),
  /** @param {string} id */
  match: (id) => request("get", "/api/v1/matches/{id}", { params: { id } }).catch(nullIfUnknown),
  /** @param {string} name */
  player: (name) => request("get", "/api/v1/players/{name}", { params: { name } }).catch(nullIfUnknown),
  /** @param {string} name @param {string | null} cursor */
  history: (name, cursor) =>
    request("get", "/api/v1/players/{name}/matches", { params: { name }, query: { limit: 30, cursor } }),
  /** @param {"rating" | "trophies"} by @param {number} limit @param {number} offset */
  ladder: (by, limit, offset) => request("get", "/api/v1/ladder", { query: { by, limit, offset } }),
  /** @param {string} invite */
  invite: (invite) => request("get", "/api/v1/invites/{invite}", { params: { invite } }),
};
