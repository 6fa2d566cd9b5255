// Calls the bot in its Worker, which starts with the first request.

/** @type {{worker: Worker, failed: Promise<never>} | null} */
let bot = null;

function start() {
  const worker = new Worker(new URL("./bot-worker.js", import.meta.url), { type: "module" });
  /** @type {Promise<never>} */
  const failed = new Promise((_, reject) => (worker.onerror = () => reject(new Error("The bot did not load."))));
  return { worker, failed };
}

/** @template T @param {import("./bot-worker.js").BotRequest} request @returns {Promise<T>} */
async function callWorker(request) {
  const { worker, failed } = (bot ??= start());
  const { port1, port2 } = new MessageChannel();
  /** @type {Promise<T>} */
  const answer = new Promise((resolve, reject) => {
    port1.onmessage = ({ data }) => (data.error ? reject(new Error(data.error)) : resolve(data.value));
  });
  worker.postMessage(request, [port2]);
  try {
    return await Promise.race([answer, failed]);
  } catch (error) {
    // The next request gets a new Worker, in case it was the network that failed.
    worker.terminate();
    bot = null;
    throw error;
  } finally {
    port1.close();
  }
}

/** @param {number} level @param {string[]} actions @returns {Promise<string | null>} */
export const bestAction = (level, actions) => callWorker({ actions, level, seed: Math.floor(Math.random() * 2 ** 31) });

/** @param {string[]} actions @param {number} index @returns {Promise<import("../engine/engine.js").Analysis>} */
export const analyse = (actions, index) => callWorker({ actions, index });
