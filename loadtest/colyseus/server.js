// The peer of `barricade-load compare`: Barricade's match on Colyseus with its defaults.
// It checks the turn and the version, but not the rules, and it stores nothing.
import { Room, Server } from "@colyseus/core";
import { WebSocketTransport } from "@colyseus/ws-transport";

// Plain messages rather than synchronised state, whose patches would wait up to 50 ms and cost more.
class Match extends Room {
  /** @override */
  maxClients = 2;
  /** @type {string[]} */
  actions = [];
  barricadesLeft = [10, 10];

  /** @override */
  onCreate() {
    this.onMessage("act", (client, act) => this.act(client, act));
  }

  /**
   * @param {import("@colyseus/core").Client} client
   * @param {{version: number, action: string}} act
   */
  act(client, { version, action }) {
    const seat = this.actions.length % 2;
    if (version !== this.actions.length) return client.send("refused", { code: "stale_version" });
    if (client !== this.clients[seat]) return client.send("refused", { code: "not_your_turn" });
    this.actions.push(action);
    if (action.length === 3) this.barricadesLeft[seat] = (this.barricadesLeft[seat] ?? 0) - 1;
    this.broadcast("acted", { version: version + 1, seat, action, barricades_left: this.barricadesLeft });
  }
}

const transport = new WebSocketTransport();
const server = new Server({ transport, greet: false });
server.define("match", Match);
await server.listen(0, "127.0.0.1");
const address = /** @type {import("node:net").AddressInfo} */ (transport.server?.address());
console.log(`Colyseus is at http://127.0.0.1:${address.port}`);
