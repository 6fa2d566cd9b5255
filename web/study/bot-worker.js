// The Worker that runs the bot, so that a search never blocks the page.
import { loadEngine } from "../engine/engine.js";

/** @typedef {{actions: string[]} & ({level: number, seed: number} | {index: number})} BotRequest */

const loading = loadEngine();
loading.then(
  () => postMessage(true),
  () => postMessage(false),
);

addEventListener("message", async (/** @type {MessageEvent<BotRequest>} */ { data, ports: [reply] }) => {
  try {
    const engine = await loading;
    const { actions } = data;
    reply.postMessage({
      value: "index" in data ? engine.analyse(actions, data.index) : engine.best(data.level, actions, data.seed),
    });
  } catch (error) {
    reply.postMessage({ error: String(error) });
  }
});
