// The HTTP API. The browser sends the cookie; scripts never keep the token.
import { backoff, DEFAULT_RETRY_IN_MS, isBusy, sleep } from "./retry.js";

/** @import { Answer, Input, Method, Path } from "../../tests/api/request-types.ts" */
/** @typedef {import("./protocol.js").Code | "unreachable"} ErrorCode */

const TIMEOUT_MS = 15_000;

/** @satisfies {Path<"get">} */
export const SOCKET_PATH = "/api/v1/ws";

export class ApiError extends Error {
  /** @param {ErrorCode} code @param {string} message @param {number} status @param {number} [retryInMs] */
  constructor(code, message, status, retryInMs = 0) {
    super(message);
    this.code = code;
    this.status = status;
    this.retryAt = performance.now() + retryInMs;
  }

  /** What is left of the wait that the server asked for. */
  get retryInMs() {
    return Math.max(0, this.retryAt - performance.now());
  }
}

const unreachable = () => new ApiError("unreachable", "The server cannot be reached. Check your connection.", 0);

/** Whether time may cure this failure. @param {unknown} error @returns {error is ApiError} */
export const isTemporary = (error) => error instanceof ApiError && (isBusy(error) || error.code === "unreachable");

/** Refused reads by URL, until their wait is over, so that no caller asks too soon. @type {Map<string, ApiError>} */
const refusedReads = new Map();

/** An older node gives its wait only in the header, and a proxy's refusal has no JSON. @param {Response} response */
async function refusalOf(response) {
  const body = await response.json().catch(() => null);
  if (!body && response.status !== 429 && response.status !== 503) return unreachable();
  const wait = body?.retry_in_ms ?? (1000 * Number(response.headers.get("retry-after")) || DEFAULT_RETRY_IN_MS);
  return new ApiError(body?.code ?? "unavailable", body?.message ?? "The server is not ready.", response.status, wait);
}

/**
 * @template {Method} M @template {Path<M>} P @template T
 * @param {M} method @param {P} path @param {Input<M, P>} input @param {AbortSignal | null} signal
 * @param {(response: Response) => Promise<T>} read Takes the body of a success.
 */
export async function send(method, path, input, signal, read) {
  const { params, query = {}, body = {} } = Object(input);
  const search = String(new URLSearchParams(Object.entries(query).filter(([, value]) => value !== null)));
  const url = path.replace(/{(\w+)}/g, (_, name) => encodeURIComponent(params[name])) + (search && `?${search}`);
  const json = method === "post" && { headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  if (refusedReads.has(url)) throw refusedReads.get(url);
  let response;
  try {
    response = await fetch(url, { method, ...json, signal });
    if (response.ok) return await read(response);
  } catch {
    throw unreachable();
  }
  const refusal = await refusalOf(response);
  if (method === "get" && isBusy(refusal)) {
    refusedReads.set(url, refusal);
    setTimeout(() => refusedReads.delete(url), refusal.retryInMs);
  }
  throw refusal;
}

/**
 * @template {Method} M @template {Path<M>} P
 * @param {M} method @param {P} path @param {Input<M, P>} input @param {AbortSignal} [signal]
 * @returns {Promise<Answer<M, P>>}
 */
export const request = (method, path, input, signal = AbortSignal.timeout(TIMEOUT_MS)) =>
  send(method, path, input, signal, async (response) => (response.status === 204 ? null : response.json()));

/**
 * Runs a task that only reads, again after each failure that time may cure, until `signal` aborts.
 * @param {() => Promise<unknown>} task @param {AbortSignal} [signal] @param {(error: ApiError) => void} [failed]
 */
export async function keepTrying(task, signal, failed) {
  for (let failures = 0; !signal?.aborted; failures++) {
    try {
      await task();
      return;
    } catch (error) {
      if (!isTemporary(error)) throw error;
      failed?.(error);
      await sleep(backoff(failures, error.retryInMs));
    }
  }
}

/** For `catch`: an unknown or malformed name or id becomes null. @param {unknown} error */
function nullIfUnknown(error) {
  if (error instanceof ApiError && (error.status === 404 || error.status === 400)) return null;
  throw error;
}

export const api = {
  /** @param {AbortSignal} [signal] */
  session: (signal) => request("get", "/api/v1/session", {}, signal),
  notice: () => request("get", "/api/v1/notice", {}),
  lobby: () => request("get", "/api/v1/lobby", {}),
  /** @param {string} id */
  match: (id) => request("get", "/api/v1/matches/{id}", { params: { id } }).catch(nullIfUnknown),
  /** @param {string} name */
  player: (name) => request("get", "/api/v1/players/{name}", { params: { name } }).catch(nullIfUnknown),
  /** @param {string} name @param {number} limit @param {string | null} cursor */
  history: (name, limit, cursor) =>
    request("get", "/api/v1/players/{name}/matches", { params: { name }, query: { limit, cursor } }),
  /** @param {"rating" | "trophies"} by @param {number} limit @param {number} offset @param {string | null} player */
  ladder: (by, limit, offset, player) => request("get", "/api/v1/ladder", { query: { by, limit, offset, player } }),
  /** @param {string} invite */
  invite: (invite) => request("get", "/api/v1/invites/{invite}", { params: { invite } }),
};
