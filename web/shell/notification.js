// The browser's notification, for a player who has allowed one and is looking elsewhere. It never asks for the right.

/** Every tab's has the same, so that only one shows. */
const TAG = "barricade";

/** Keeps the closing behind the showing. @type {Promise<unknown>} */
let last = Promise.resolve();

/** @param {(worker: ServiceWorkerRegistration | undefined) => unknown} task */
function inOrder(task) {
  last = last
    .then(() => navigator.serviceWorker?.getRegistration().catch(() => undefined))
    .then((worker) => task(worker?.active ? worker : undefined))
    .catch(() => {});
}

/**
 * Shows it as soon as the page lacks the focus, until `signal` aborts. A click only brings the page forward.
 * @param {string} title @param {string} body @param {string} url Opened if no tab is left. @param {AbortSignal} signal
 */
export function notify(title, body, url, signal) {
  if (window.Notification?.permission !== "granted") return;
  const options = { body, tag: TAG, data: url, requireInteraction: true };
  /** @type {Notification | undefined} */
  let own;
  let isShown = false;

  function show() {
    if (isShown || (document.hasFocus() && !document.hidden)) return;
    isShown = true;
    // Android has only the service worker's kind.
    inOrder((worker) =>
      worker
        ? worker.showNotification(title, options)
        : (own = new Notification(title, options)).addEventListener("click", () => window.focus()),
    );
  }
  show();
  for (const event of ["blur", "visibilitychange"]) addEventListener(event, show, { signal });
  signal.addEventListener("abort", () =>
    inOrder(async (worker) => {
      for (const each of [own, ...((await worker?.getNotifications({ tag: TAG })) ?? [])]) each?.close();
    }),
  );
}
