// Barricade's match as Colyseus rooms. They check the turn and the version, but not the rules.
import { Room } from "@colyseus/core";

/** @typedef {{version: number, seat: number, action: string, barricades_left: number[]}} Acted */

const GOAL_RANKS = ["9", "1"];

// Plain messages rather than synchronised state, whose patches would wait up to 50 ms and cost more.
export class Match extends Room {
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
    this.announce({ version: version + 1, seat, action, barricades_left: this.barricadesLeft });
  }

  /** @param {Acted} acted */
  announce(acted) {
    this.broadcast("acted", acted);
  }
}

/** Stores each action before it announces it, with one command. It needs the Redis presence. */
export class StoredMatch extends Match {
  /**
   * @override
   * @param {Acted} acted
   */
  async announce(acted) {
    await this.presence.rpush(`actions:${this.roomId}`, acted.action);
    super.announce(acted);
  }
}

/** For `joinOrCreate`: it starts when it is full, and is disposed of when a pawn reaches its goal. */
export class WholeMatch extends Match {
  /** @override */
  onJoin() {
    if (this.clients.length < this.maxClients) return;
    this.clients.forEach((client, seat) => client.send("state", { seat }));
  }

  /**
   * @override
   * @param {Acted} acted
   */
  announce(acted) {
    super.announce(acted);
    if (acted.action.length !== 2 || acted.action[1] !== GOAL_RANKS[acted.seat]) return;
    this.broadcast("ended", { winner: acted.seat, reason: "goal" });
    this.disconnect();
  }
}
