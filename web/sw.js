// The service worker: caches one whole build, so that practice, Learn and review work offline.
// It also takes the click on a notification.
// The server fills in the build's hash and its list of files.
const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));
const BUILD = "__BUILD__";
const FILES = /** @type {string[]} */ (/** @type {unknown} */ ("__FILES__"));
const PAGE_TIMEOUT_MS = 3000;

async function cacheBuild() {
  const page = await fetch("/", { cache: "no-cache" });
  // During a deploy another node may answer with another build's page. The browser installs again later.
  if (!(await page.clone().text()).includes(BUILD)) throw new Error("The page belongs to another build.");
  const cache = await caches.open(BUILD);
  await cache.addAll(FILES);
  await cache.put("/", page);
  await worker.skipWaiting();
}

async function dropOldBuilds() {
  // The build before this one stays, for tabs that are still running it.
  const old = (await caches.keys()).filter((name) => name !== BUILD).slice(0, -1);
  await Promise.all(old.map((name) => caches.delete(name)));
  await worker.clients.claim();
}

/** The server's page if it answers in time, so that a deploy shows at once; otherwise the cached one. @param {Request} request */
async function loadPage(request) {
  const fresh = fetch(request);
  /** @type {Promise<null>} */
  const timeout = new Promise((resolve) => setTimeout(resolve, PAGE_TIMEOUT_MS, null));
  const answer = await Promise.race([fresh.catch(() => null), timeout]);
  if (answer && answer.status < 500) return answer;
  return (await caches.match("/", { cacheName: BUILD, ignoreVary: true })) ?? fresh;
}

/** @param {Request} request */
async function loadFile(request) {
  return (await caches.match(request, { ignoreVary: true })) ?? fetch(request);
}

/** Brings a tab forward, the match's own if there is one. @param {Notification} notification */
async function showPage(notification) {
  notification.close();
  const tabs = await worker.clients.matchAll({ type: "window", includeUncontrolled: true });
  const tab = tabs.find(({ url }) => new URL(url).pathname === notification.data) ?? tabs[0];
  await (tab ? tab.focus() : worker.clients.openWindow(notification.data));
}

worker.addEventListener("notificationclick", (event) => event.waitUntil(showPage(event.notification)));
worker.addEventListener("install", (event) => event.waitUntil(cacheBuild()));
worker.addEventListener("activate", (event) => event.waitUntil(dropOldBuilds()));
worker.addEventListener("fetch", (event) => {
  const { request } = event;
  const { pathname } = new URL(request.url);
  if (request.method !== "GET" || pathname.startsWith("/api/")) return;
  if (pathname.startsWith("/static/")) event.respondWith(loadFile(request));
  else if (request.mode === "navigate") event.respondWith(loadPage(request));
});
