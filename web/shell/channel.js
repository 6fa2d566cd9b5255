// A typed list of listeners, each of which can end with a screen.

/** @template T */
export class Channel {
  /** @type {Set<(value: T) => void>} */
  #listeners = new Set();

  /** @param {(value: T) => void} listener @param {AbortSignal} [signal] */
  on(listener, signal) {
    if (signal?.aborted) return;
    this.#listeners.add(listener);
    signal?.addEventListener("abort", () => this.#listeners.delete(listener));
  }

  /** @param {T} value */
  emit(value) {
    for (const listener of [...this.#listeners]) if (this.#listeners.has(listener)) listener(value);
  }
}

/** Runs `task` at an interval until `signal` ends. @param {number} ms @param {() => void} task @param {AbortSignal} signal */
export function every(ms, task, signal) {
  if (signal.aborted) return;
  const timer = setInterval(task, ms);
  signal.addEventListener("abort", () => clearInterval(timer));
}
