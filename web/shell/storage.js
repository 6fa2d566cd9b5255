// JSON in the browser's storage. Where that is blocked or full, values last as long as the page.

/** @param {() => Storage} area */
function store(area) {
  /** @type {Map<string, unknown>} */
  const unsaved = new Map();
  return {
    /** @param {string} key @returns {unknown} */
    get(key) {
      if (unsaved.has(key)) return unsaved.get(key);
      try {
        return JSON.parse(area().getItem(key) ?? "null");
      } catch {
        return null;
      }
    },
    /** @param {string} key @param {unknown} value */
    set(key, value) {
      try {
        area().setItem(key, JSON.stringify(value ?? null));
        unsaved.delete(key);
      } catch {
        unsaved.set(key, value);
      }
    },
  };
}

export const deviceStorage = store(() => localStorage);
export const tabStorage = store(() => sessionStorage);

/** Calls `changed` when another tab has set this key of `deviceStorage`. @param {string} key @param {() => void} changed @param {AbortSignal} [signal] */
export function onDeviceChange(key, changed, signal) {
  window.addEventListener("storage", (event) => (event.key === key || event.key === null) && changed(), { signal });
}
