// One call to the admin routes, with the cookie or with ops.token.
import { ApiError } from "../net/api.js";
import { Emitter } from "../shell/emitter.js";

/** An undo answers after 20 s, and its plan and an analysis may take longer. */
const TIMEOUT_MS = { quick: 20_000, slow: 180_000 };

/** It is kept nowhere else, so it ends with the page. @type {string | null} */
let opsToken = null;
let credentials = 0;

/** The server has refused the present credentials. @type {Emitter<ApiError>} */
export const accessRefused = new Emitter();

/** With null, calls rely on the cookie. @param {string | null} token */
export function useCredentials(token) {
  opsToken = token;
  credentials++;
}

const unreachable = () => new ApiError("unreachable", "The node cannot be reached.", 0);

/** @param {Response} response */
async function refusalOf(response) {
  const body = await response.json().catch(() => null);
  if (body?.code) return new ApiError(body.code, body.message, response.status, body.retry_in_ms);
  return response.status === 503 ? new ApiError("unavailable", "The node is not ready.", 503) : unreachable();
}

/**
 * @param {string} method @param {string} path @param {object} [body] @param {keyof typeof TIMEOUT_MS} [pace]
 * @returns {Promise<any>}
 */
export async function request(method, path, body, pace = "quick") {
  const sentWith = credentials;
  let response;
  try {
    response = await fetch(`/admin/${path}`, {
      method,
      headers: {
        ...(body && { "content-type": "application/json" }),
        ...(opsToken && { authorization: `Bearer ${opsToken}` }),
      },
      body: body && JSON.stringify(body),
      cache: "no-store",
      signal: AbortSignal.timeout(TIMEOUT_MS[pace]),
    });
    if (response.ok) return await (response.status === 204 ? null : response.json());
  } catch {
    throw unreachable();
  }
  const refusal = await refusalOf(response);
  // A late refusal of earlier credentials must not end the session that followed them.
  if (sentWith === credentials && ["sign_in_required", "forbidden"].includes(refusal.code)) accessRefused.emit(refusal);
  throw refusal;
}
