// When to try again after a refusal that time will cure.
import { sleep } from "k6";

const FIRST_MS = 100;
const LONGEST_MS = 800;
const MAX_TRIES = 10;

/**
 * The wait that the node asked for, with a growing, jittered pause on top, so that players do not return in step.
 * @param {number} failures Earlier refusals of the same request.
 * @param {unknown} retryInMs
 */
export function pauseMs(failures, retryInMs) {
  const backoff = Math.min(FIRST_MS * 2 ** failures, LONGEST_MS) * (1 + Math.random());
  return Math.ceil((typeof retryInMs === "number" ? retryInMs : 0) + backoff);
}

/**
 * Repeats a request or a handshake while its status is one of `statuses`, and returns the last response.
 * @template {{status: number, body: unknown}} Response
 * @param {number[]} statuses
 * @param {(failures: number) => Response} request
 * @param {(status: number) => void} [onRefusal]
 */
export function withRetries(statuses, request, onRefusal) {
  for (let failures = 0; ; failures++) {
    const response = request(failures);
    if (!statuses.includes(response.status)) return response;
    onRefusal?.(response.status);
    if (failures + 1 === MAX_TRIES) return response;
    sleep(pauseMs(failures, hint(response.body)) / 1000);
  }
}

/**
 * @param {unknown} body
 * @returns {unknown}
 */
function hint(body) {
  try {
    return JSON.parse(String(body)).retry_in_ms;
  } catch {
    // A balancer's own page is not JSON.
    return undefined;
  }
}
