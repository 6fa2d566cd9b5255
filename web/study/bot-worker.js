// The Worker in which the bot thinks, so that the page never stalls.
import { loadEngine } from "../engine/engine.js";

/** @typedef {{actions: string[]} & ({level: number, seed: number} | {index: number})} Question */

const loading = loadEngine();

addEventListener("message", async (/** @type {MessageEvent<Question>} */ { data, ports: [reply] }) => {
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
