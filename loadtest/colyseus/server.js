// The peer of `barricade-load compare`: Colyseus with its defaults, which stores nothing.
// Given a Redis URL, it is one of several processes, and its matches store their actions there.
import { matchMaker, Server } from "@colyseus/core";
import { WebSocketTransport } from "@colyseus/ws-transport";
import { Match, StoredMatch, WholeMatch } from "./rooms.js";

/**
 * @param {URL} url
 * @returns {Promise<import("@colyseus/core").ServerOptions>}
 */
async function sharing({ hostname: host, port }) {
  // Imported here, so that a lone process does not carry them in its memory.
  const { RedisDriver } = await import("@colyseus/redis-driver");
  const { RedisPresence } = await import("@colyseus/redis-presence");
  const redis = { host, port: Number(port) };
  return {
    // Auto-pipelining stays off: under this load it costs Node.js more CPU than it saves Redis.
    presence: new RedisPresence(redis),
    driver: new RedisDriver(redis),
    // The generator asks the processes in turn. The default goes by counts up to a second old, and may be uneven.
    selectProcessIdToCreateRoom: async () => matchMaker.processId,
  };
}

const redisUrl = process.argv[2];
const transport = new WebSocketTransport();
const server = new Server({ transport, greet: false, ...(redisUrl && (await sharing(new URL(redisUrl)))) });
server.define("match", redisUrl ? StoredMatch : Match);
server.define("whole_match", WholeMatch);
await server.listen(0, "127.0.0.1");
const address = /** @type {import("node:net").AddressInfo} */ (transport.server?.address());
console.log(`Colyseus is at http://127.0.0.1:${address.port}`);
