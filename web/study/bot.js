// Calls the bot in its Worker, which starts with the first request, and again if it failed to load.
// It is the page's only way to the bot, so it is here that a request about a live match's position is held back.
import { backoff, sleep } from "../net/retry.js";
import { recoverFiles } from "../shell/router.js";
import { guardChanged, withheldIn } from "./live-guard.js";

/** @import { Analysis } from "../engine/engine.js" */
/** @import { BotRequest } from "./bot-worker.js" */
/** @typedef {{signal: AbortSignal, failed(): void}} Caller Once `signal` aborts, the answer is null. */

const LOAD_TIMEOUT_MS = 15_000;
/** After this many, the files may be gone with their build. */
const FAILURES_BEFORE_RELOAD = 5;

/** @type {Promise<Worker> | null} */
let loading = null;

/** @returns {Promise<Worker>} */
function startWorker() {
  const worker = new Worker(new URL("./bot-worker.js", import.meta.url), { type: "module" });
  return new Promise((resolve, reject) => {
    function fail() {
      clearTimeout(timer);
      worker.terminate();
      loading = null;
      reject(new Error("The bot did not load."));
    }
    const timer = setTimeout(fail, LOAD_TIMEOUT_MS);
    worker.onerror = fail;
    worker.onmessage = ({ data: isReady }) => {
      if (!isReady) return fail();
      clearTimeout(timer);
      resolve(worker);
    };
  });
}

/** @template T @param {BotRequest} request @returns {Promise<T>} */
async function callWorker(request) {
  const worker = await (loading ??= startWorker());
  const { port1, port2 } = new MessageChannel();
  worker.postMessage(request, [port2]);
  const { value, error } = await new Promise((resolve) => (port1.onmessage = ({ data }) => resolve(data)));
  port1.close();
  if (error) throw new Error(error);
  return value;
}

/** @param {BotRequest} request */
const isWithheld = (request) => withheldIn(request.actions).at("index" in request ? request.index : -1) !== null;

/** Resolves once the request may be answered, or `signal` aborts. @param {BotRequest} request @param {AbortSignal} signal */
async function untilAllowed(request, signal) {
  while (!signal.aborted && isWithheld(request)) {
    const waiting = new AbortController();
    await new Promise((resolve) => {
      guardChanged.on(resolve, waiting.signal);
      signal.addEventListener("abort", resolve, { signal: waiting.signal });
    });
    waiting.abort();
  }
}

/** @template T @param {BotRequest} request @param {Caller} caller @returns {Promise<T | null>} */
async function ask(request, { signal, failed }) {
  for (let failures = 0; !signal.aborted; failures++) {
    try {
      await untilAllowed(request, signal);
      if (signal.aborted) return null;
      const answer = await callWorker(request);
      // The match may have reached the position during the search.
      await untilAllowed(request, signal);
      return signal.aborted ? null : answer;
    } catch {
      if (!signal.aborted) failed();
      if (failures === FAILURES_BEFORE_RELOAD) recoverFiles(signal);
      await sleep(backoff(failures));
    }
  }
  return null;
}

/** @param {number} level @param {string[]} actions @param {Caller} caller @returns {Promise<string | null>} */
export const bestAction = (level, actions, caller) =>
  ask({ actions, level, seed: Math.floor(Math.random() * 2 ** 31) }, caller);

/** Nothing in it is left to chance. @param {string[]} actions @param {number} index @param {Caller} caller @returns {Promise<Analysis | null>} */
export const analyse = (actions, index, caller) => ask({ actions, index }, caller);
