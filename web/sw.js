// The service worker: keeps one whole build, so that practice, Learn and review work offline.
// The server fills in the build's hash and its list of files.
const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));
const BUILD = "__BUILD__";
const FILES = /** @type {string[]} */ (/** @type {unknown} */ ("__FILES__"));
const PAGE_PATIENCE_MS = 3000;

async function keepBuild() {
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

/** The server's page if it answers in time, so that a deploy shows at once; otherwise ours. @param {Request} request */
async function page(request) {
  const fresh = fetch(request);
  /** @type {Promise<null>} */
  const late = new Promise((resolve) => setTimeout(resolve, PAGE_PATIENCE_MS, null));
  const answer = await Promise.race([fresh.catch(() => null), late]);
  if (answer && answer.status < 500) return answer;
  return (await caches.match("/", { cacheName: BUILD, ignoreVary: true })) ?? fresh;
}

/** @param {Request} request */
async function file(request) {
  return (await caches.match(request, { ignoreVary: true })) ?? fetch(request);
}

worker.addEventListener("install", (event) => event.waitUntil(keepBuild()));
worker.addEventListener("activate", (event) => event.waitUntil(dropOldBuilds()));
worker.addEventListener("fetch", (event) => {
  const { request } = event;
  const { pathname } = new URL(request.url);
  if (request.method !== "GET" || pathname.startsWith("/api/")) return;
  if (pathname.startsWith("/static/")) event.respondWith(file(request));
  else if (request.mode === "navigate") event.respondWith(page(request));
});
