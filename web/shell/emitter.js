// Listeners and timers that stop when their signal aborts, which is how a screen cleans up.

/** @template T */
export class Emitter {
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

/** Runs `task` at an interval until `signal` aborts. @param {number} ms @param {() => void} task @param {AbortSignal} signal */
export function every(ms, task, signal) {
  if (signal.aborted) return;
  const timer = setInterval(task, ms);
  signal.addEventListener("abort", () => clearInterval(timer));
}
