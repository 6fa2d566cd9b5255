// Runs inline, so that it works when no other file arrives. It turns away a browser that is too old, in syntax that
// such a browser can read, and reloads a page whose files failed.
(function () {
  const FILES = /** @type {string[]} */ (/** @type {unknown} */ ("__FILES__"));
  const MAX_ROUNDS = 12;
  const MAX_ROUNDS_WITHOUT_PROGRESS = 3;
  const MAX_WAIT_MS = 8000;
  const FETCH_TIMEOUT_MS = 20000;
  /** Reloads that follow each other within this time wait ever longer. */
  const RELOAD_SERIES_MS = 60000;
  /** A module whose one function returns a SIMD vector, as the engine's do. */
  const SIMD_MODULE = [0, 97, 115, 109, 1, 0, 0, 0, 1, 5, 1, 96, 0, 1, 123];

  function isSupported() {
    return (
      "WebAssembly" in window &&
      WebAssembly.validate(new Uint8Array(SIMD_MODULE)) &&
      CSS.supports("selector(:has(a))") &&
      CSS.supports("grid-template-rows", "subgrid")
    );
  }

  /** Shows a message that index.html holds, if no screen has replaced it. @param {string} id */
  function reveal(id) {
    const message = document.getElementById(id);
    if (message) message.hidden = false;
    else if (document.readyState === "loading") addEventListener("DOMContentLoaded", () => reveal(id));
  }

  /** The rule of net/retry.js, which may be one of the missing files. @param {number} failures */
  function backOff(failures) {
    const ms = Math.min(MAX_WAIT_MS, 100 * 2 ** failures);
    return new Promise((resolve) => setTimeout(resolve, ((1 + Math.random()) * ms) / 2));
  }

  /** Gets a file into the browser's cache. Resolves to the status, or 0 without an answer. @param {string} url */
  async function download(url) {
    const answer = fetch(url, { signal: AbortSignal.timeout(FETCH_TIMEOUT_MS) });
    return answer.then((response) => response.blob().then(() => response.status)).catch(() => 0);
  }

  /** @param {number} status */
  const isFromNode = (status) => status > 0 && status < 500 && status !== 429;

  /** Counts this reload, and returns how many came just before it. */
  function countReload() {
    try {
      const [count, at] = (sessionStorage.getItem("reloads") || "").split(" ").map(Number);
      const before = Date.now() - at < RELOAD_SERIES_MS ? count : 0;
      sessionStorage.setItem("reloads", `${before + 1} ${Date.now()}`);
      return before;
    } catch (blocked) {
      // With no count, a wait that is neither a flood nor a hang.
      return 4;
    }
  }

  /**
   * A browser remembers a failed module until the page is reloaded. During a deploy each request may reach a node that
   * lacks the file, so all are fetched first. If they stay missing, the reload brings another build.
   * @param {AbortSignal} signal
   */
  async function recover(signal) {
    let missing = FILES;
    for (let round = 0, idle = 0; missing.length && round < MAX_ROUNDS && idle < MAX_ROUNDS_WITHOUT_PROGRESS; round++) {
      await backOff(idle);
      if (signal.aborted) return;
      const statuses = await Promise.all(missing.map(download));
      missing = missing.filter((_, index) => statuses[index] !== 200);
      idle = missing.length < statuses.length ? 0 : idle + 1;
    }
    await backOff(countReload());
    // Or the reload would end on the browser's own error page.
    for (let failures = 2; !signal.aborted && !isFromNode(await download("/")); failures++) await backOff(failures);
    if (!signal.aborted) location.reload();
  }

  if (!isSupported()) {
    document.documentElement.classList.add("unsupported");
    reveal("unsupported");
    return;
  }

  let isRecovering = false;
  /** @param {Event} event */
  function onError({ target }) {
    if (!(target instanceof Element) || !target.matches("script, link[rel=stylesheet]")) return;
    // A proxy or an extension may add a script, which no reload would mend.
    if (isRecovering || !FILES.includes(target.getAttribute("src") || target.getAttribute("href") || "")) return;
    isRecovering = true;
    reveal("recovering");
    recover(new AbortController().signal);
  }
  addEventListener("error", onError, true);
  // From the router, with the signal of the screen whose code failed.
  addEventListener("files-failed", (event) => recover(/** @type {CustomEvent<AbortSignal>} */ (event).detail));
})();
