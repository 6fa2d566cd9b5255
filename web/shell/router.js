// Gives each screen a URL, loads its code when first needed, and aborts it when the player leaves.
import { ApiError, isTemporary, keepTrying } from "../net/api.js";
import { isBusy } from "../net/retry.js";
import { button, byId, linkButton } from "../ui/dom.js";
import { Emitter } from "./emitter.js";
import { recall, remember } from "./memory.js";
import { messagePage, setTitle, SITE_NAME } from "./page.js";

/** @import { Memory } from "./memory.js" */
/**
 * How a screen was reached. Only "load" and "link" ask for what it starts, such as a search: the others return to it.
 * @typedef {"load" | "link" | "reload" | "history"} Navigation
 */
/**
 * @typedef {object} ScreenContext
 * @property {string} path
 * @property {string} param The segment that `*` matched, decoded.
 * @property {URLSearchParams} query
 * @property {AbortSignal} signal Aborts when the screen is left.
 * @property {Navigation} navigation
 * @property {number} askedAt By the wall clock. An outage can hold a screen back for any time.
 * @property {Memory} memory What the screen puts here, it finds again after Back or a reload.
 */
/** @typedef {(context: ScreenContext) => Node | null | Promise<Node | null>} Screen Null after sending the player elsewhere. */
/** @typedef {Record<string, () => Promise<{default: Screen}>>} Routes By path, where `*` is any one segment. */

/** Longer addresses, which hold long games, do not fit into the query of another. */
const MAX_RETURN_URL = 2000;

/** Also emitted when a screen changes its own URL. @type {Emitter<void>} */
export const screenChanged = new Emitter();
/** @type {Routes} */
let routes = {};
/** @type {{url: string, memory: Memory, isMounted: boolean, controller: AbortController} | null} */
let current = null;
/** @type {AbortSignal | null} */
let recovery = null;

export const currentUrl = () => location.pathname + location.search + location.hash;

/** @param {Navigation} navigation */
export const isAskedFor = (navigation) => navigation === "load" || navigation === "link";

/** How this page was loaded. @returns {Navigation} */
export function firstNavigation() {
  const [entry] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  return entry?.type === "reload" ? "reload" : entry?.type === "back_forward" ? "history" : "load";
}

/** @param {string} url @param {{replace?: boolean, navigation?: Navigation, memory?: Memory}} [options] @returns {null} */
export function navigate(url, { replace = false, navigation = "link", memory } = {}) {
  const same = new URL(url, location.href).href === location.href;
  history[replace || same ? "replaceState" : "pushState"](null, "", url);
  show(navigation, memory);
  return null;
}

/** @param {string} url */
export const redirect = (url) => navigate(url, { replace: true });

/** Draws the screen anew, without starting anything. */
export const showAgain = () => void show("history");

/** Changes the address of the screen on show. @param {string} url */
export function replaceUrl(url) {
  history.replaceState(null, "", url);
  if (current) current.url = currentUrl();
  screenChanged.emit();
}

/** The address of a screen that leads on to `next`, by default back here. @param {string} path */
export function withNext(path, next = currentUrl().length > MAX_RETURN_URL ? location.pathname : currentUrl()) {
  return next === "/" ? path : `${path}?${new URLSearchParams({ next })}`;
}

/** Whether this screen is a way in, which has a `next` of its own. */
export const isAtWayIn = () => /^\/(sign-|recover)/.test(location.pathname);

/** The sign-in screen, which then leads back here. */
export const signInUrl = () => (isAtWayIn() ? `/sign-in${location.search}` : withNext("/sign-in"));

export const signInFirst = () => redirect(signInUrl());

export const notFound = () =>
  messagePage("No such page", "The address may be mistyped, or cut short.", linkButton("Home", "/", "primary"));

/** @param {string} path */
function routeOf(path) {
  for (const [pattern, load] of Object.entries(routes)) {
    const found = new RegExp(`^${pattern.replace("*", "([^/]+)")}$`).exec(path);
    if (found) return { load, param: decode(found[1] ?? "") };
  }
  return null;
}

/** Has boot.js fetch the page's files and reload it, unless `signal` aborts first. @param {AbortSignal} signal */
export function recoverFiles(signal) {
  recovery = signal;
  dispatchEvent(new CustomEvent("files-failed", { detail: signal }));
}

export const isAboutToReload = () => recovery?.aborted === false;

/** Fetches a screen's code before it is needed. @param {string} path */
export const preload = (path) =>
  void routeOf(path)
    ?.load()
    .catch(() => {});

/** @param {string} text */
function decode(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** @param {Pick<ScreenContext, "navigation" | "askedAt" | "signal" | "memory">} visit */
async function render(visit) {
  const path = location.pathname.replace(/(.)\/$/, "$1");
  const route = routeOf(path);
  if (!route) return notFound();
  const screen = await route.load().catch(() => null);
  if (visit.signal.aborted) return null;
  if (screen)
    return screen.default({ ...visit, path, param: route.param, query: new URLSearchParams(location.search) });
  recoverFiles(visit.signal);
  const text = `${SITE_NAME} is being updated, or the connection is poor. This page keeps trying.`;
  return messagePage("This page did not load", text);
}

/** @param {unknown} error @param {() => void} retry */
function failurePage(error, retry) {
  let text = error instanceof ApiError ? error.message : "Check your connection, then try again.";
  if (isTemporary(error)) text = `${isBusy(error) ? "The server is busy." : text} This page keeps trying.`;
  // A reload would close the socket, and with it a search.
  const again = isTemporary(error) ? retry : () => location.reload();
  const buttons = [button("Try again", again, "primary"), linkButton("Practice", "/practice")];
  return messagePage("This page did not load", text, ...buttons);
}

function rememberScreen() {
  if (!current) return;
  if (current.isMounted) current.memory.scroll = scrollY;
  remember(current.url, current.memory);
}

/** @param {Navigation} navigation @param {Memory} [given] */
async function show(navigation, given) {
  const [isFirst, askedAt] = [!current, Date.now()];
  rememberScreen();
  current?.controller.abort();
  const memory = given ?? (isAskedFor(navigation) ? {} : recall(currentUrl()));
  current = { url: currentUrl(), memory, isMounted: false, controller: new AbortController() };
  const screen = current;
  const { signal } = screen.controller;
  byId("main").setAttribute("aria-busy", "true");
  setTitle("");
  /** @type {unknown} */
  let shownFailure;

  /** The same failure again leaves the page alone, so that it keeps the focus. @param {unknown} error */
  function showFailure(error) {
    if (signal.aborted || String(error) === shownFailure) return;
    shownFailure = String(error);
    if (!(error instanceof ApiError)) console.error(error);
    const retry = () => show(navigation, memory);
    mount(failurePage(error, retry), isFirst, 0);
  }
  async function showScreen() {
    const node = await render({ navigation, askedAt, signal, memory });
    if (!node || signal.aborted) return;
    mount(node, isFirst, typeof memory.scroll === "number" ? memory.scroll : null);
    screen.isMounted = true;
  }
  await keepTrying(showScreen, signal, showFailure).catch(showFailure);
}

/** @param {Node} node @param {boolean} isFirst @param {number | null} scroll Null on a new visit. */
function mount(node, isFirst, scroll) {
  const main = byId("main");
  main.replaceChildren(node);
  main.removeAttribute("aria-busy");
  screenChanged.emit();
  scrollTo(0, scroll ?? 0);
  if (scroll === null) main.querySelector("[data-reveal]")?.scrollIntoView({ block: "center" });
  const first = /** @type {HTMLElement | null} */ (main.querySelector("[data-focus]"));
  if (first || !isFirst) (first ?? main).focus({ preventScroll: true });
}

/** @param {MouseEvent} event */
function followLink(event) {
  if (event.defaultPrevented || event.button || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey)
    return;
  const link = event.target instanceof Element ? event.target.closest("a") : null;
  // The operator's links have a `rel`. They may be on this host, but are none of these screens.
  if (!link || link.rel || link.origin !== location.origin || link.pathname.startsWith("/api/")) return;
  event.preventDefault();
  // The skip link moves the focus only: a review keeps its record in the URL's fragment.
  if (link.hash === "#main") byId("main").focus();
  else navigate(link.href, { replace: "replace" in link.dataset });
}

/** @param {Routes} table */
export function startRouter(table) {
  routes = table;
  addEventListener("click", followLink);
  // The browser would scroll before the screen has loaded.
  history.scrollRestoration = "manual";
  addEventListener("popstate", showAgain);
  addEventListener("pagehide", rememberScreen);
  // A phone may discard a hidden tab with no further event.
  document.addEventListener("visibilitychange", rememberScreen);
  return show(firstNavigation());
}
