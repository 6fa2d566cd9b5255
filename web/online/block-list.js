// Those whom a player has blocked, as one screen knows them. It follows changes made in other tabs.
import { accountApi } from "../net/account-api.js";
import { keepTrying } from "../net/api.js";
import { Emitter } from "../shell/emitter.js";
import { followCookie } from "./follow-cookie.js";

/** @import { Player } from "../net/protocol.js" */

const otherTabs = new BroadcastChannel("blocks");

export class BlockList {
  /** Null until the server has said. @type {Player[] | null} */
  players = null;
  /** Whether the last attempt to load them failed. */
  hasFailed = false;
  /** @type {Emitter<void>} */
  changed = new Emitter();
  /** What this screen has done since the list was asked for, by id. @type {Map<string, boolean>} */
  #changes = new Map();
  #loading = new AbortController();
  #owner;

  /** @param {string} owner The player's id. @param {AbortSignal} signal */
  constructor(owner, signal) {
    this.#owner = owner;
    this.#load();
    otherTabs.addEventListener("message", () => this.#load(), { signal });
    signal.addEventListener("abort", () => this.#loading.abort());
  }

  /** @param {string} id */
  has(id) {
    return this.#changes.get(id) ?? this.players?.some((player) => player.id === id) ?? false;
  }

  /** @param {{id: string, name: string}} player @param {boolean} isBlocked */
  async set({ id, name }, isBlocked) {
    await (isBlocked ? accountApi.block : accountApi.unblock)(this.#owner, name).catch(followCookie);
    this.#changes.set(id, isBlocked);
    otherTabs.postMessage(null);
    this.changed.emit();
  }

  #load() {
    this.#loading.abort();
    const { signal } = (this.#loading = new AbortController());
    const failed = () => {
      this.hasFailed = true;
      this.changed.emit();
    };
    const fetchList = async () => {
      const earlier = new Map(this.#changes);
      const { players } = await accountApi.blocks(this.#owner).catch(followCookie);
      if (signal.aborted) return;
      // The answer may be older than a change that was made while it was on its way.
      for (const [id, isBlocked] of earlier) if (this.#changes.get(id) === isBlocked) this.#changes.delete(id);
      Object.assign(this, { players, hasFailed: false });
      this.changed.emit();
    };
    keepTrying(fetchList, signal, failed).catch(failed);
  }
}
