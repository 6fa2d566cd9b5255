// When to try again. Every retry of the page takes its wait from `backoff`.

const FIRST_RETRY_MS = 400;
const MAX_RETRY_MS = 8000;
/** For a refusal that names no wait, as those of older nodes do not. */
export const DEFAULT_RETRY_IN_MS = 1000;

/** Whether a refusal means "not now", rather than "no". @param {{code: string}} refusal */
export const isBusy = ({ code }) => code === "unavailable" || code === "rate_limited";

/**
 * Doubles with each failure, with jitter so that players who failed together do not return together.
 * @param {number} failures @param {number} [atLeastMs] Wins over `maxMs`. @param {number} [maxMs]
 */
export function backoff(failures, atLeastMs = 0, maxMs = MAX_RETRY_MS) {
  const half = Math.min(maxMs, FIRST_RETRY_MS * 2 ** failures) / 2;
  return Math.max(atLeastMs, half) + Math.random() * half;
}

/** @param {number} ms */
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
