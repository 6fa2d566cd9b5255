// Gives each screen a URL, loads its code when first needed, and aborts it when the player leaves.
import { ApiError, isTemporary, keepTrying } from "../net/api.js";
import { isBusy } from "../net/retry.js";
import { button, byId, linkButton } from "../ui/dom.js";
import { Emitter } from "./emitter.js";
import { messagePage, setTitle } from "./page.js";

/**
 * @typedef {object} ScreenContext
 * @property {string} path
 * @property {string} param The segment that `*` matched, decoded.
 * @property {URLSearchParams} query
 * @property {AbortSignal} signal Aborts when the screen is left.
 * @property {"load" | "link" | "history"} navigation
 */
/** @typedef {(context: ScreenContext) => Node | null | Promise<Node | null>} Screen Null after sending the player elsewhere. */
/** @typedef {Record<string, () => Promise<{default: Screen}>>} Routes By path, where `*` is any one segment. */

/** @type {Emitter<void>} */
export const screenChanged = new Emitter();
/** @type {Routes} */
let routes = {};
let current = new AbortController();

/** @param {string} url @param {{replace?: boolean, state?: unknown}} [options] @returns {null} */
export function navigate(url, { replace = false, state = null } = {}) {
  const same = new URL(url, location.href).href === location.href;
  history[replace || same ? "replaceState" : "pushState"](state, "", url);
  show("link");
  return null;
}

/** @param {string} url */
export const redirect = (url) => navigate(url, { replace: true });

/** Sends a visitor to sign in, and back here afterwards. */
export const signInFirst = () => redirect(`/sign-in?${new URLSearchParams({ next: location.pathname })}`);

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

/** @param {ScreenContext["navigation"]} navigation @param {AbortSignal} signal */
async function render(navigation, signal) {
  const path = location.pathname.replace(/(.)\/$/, "$1");
  const route = routeOf(path);
  if (!route) return notFound();
  const screen = await route.load().catch((error) => {
    // A deploy has replaced this build's files: a real page load gets the new ones.
    if (navigation !== "load" && navigator.onLine && !signal.aborted) location.reload();
    throw error;
  });
  if (signal.aborted) return null;
  return screen.default({ path, param: route.param, query: new URLSearchParams(location.search), signal, navigation });
}

/** @param {unknown} error @param {ScreenContext["navigation"]} navigation */
function failurePage(error, navigation) {
  let text = error instanceof ApiError ? error.message : "Check your connection, then try again.";
  if (isTemporary(error) && isBusy(error)) text = "The server is busy. This page keeps trying.";
  // A reload would close the socket, and with it a search.
  const again = isTemporary(error) ? () => show(navigation) : () => location.reload();
  const buttons = [button("Try again", again, "primary"), linkButton("Practice", "/practice")];
  return messagePage("This page did not load", text, ...buttons);
}

/** @param {ScreenContext["navigation"]} navigation */
async function show(navigation) {
  current.abort();
  const { signal } = (current = new AbortController());
  byId("main").setAttribute("aria-busy", "true");
  setTitle("");
  /** @type {unknown} */
  let shownFailure;

  /** The same failure again leaves the page alone, so that it keeps the focus. @param {unknown} error */
  function showFailure(error) {
    if (signal.aborted || String(error) === shownFailure) return;
    shownFailure = String(error);
    if (!(error instanceof ApiError)) console.error(error);
    mount(failurePage(error, navigation), navigation);
  }
  async function showScreen() {
    const node = await render(navigation, signal);
    if (node && !signal.aborted) mount(node, navigation);
  }
  await keepTrying(showScreen, signal, showFailure).catch(showFailure);
}

/** @param {Node} node @param {ScreenContext["navigation"]} navigation */
function mount(node, navigation) {
  const main = byId("main");
  main.replaceChildren(node);
  main.removeAttribute("aria-busy");
  screenChanged.emit();
  if (navigation === "link") scrollTo(0, 0);
  const first = /** @type {HTMLElement | null} */ (main.querySelector("[data-focus]"));
  if (first || navigation !== "load") (first ?? main).focus({ preventScroll: true });
}

/** @param {MouseEvent} event */
function followLink(event) {
  if (event.defaultPrevented || event.button || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey)
    return;
  const link = event.target instanceof Element ? event.target.closest("a") : null;
  if (!link || link.origin !== location.origin || link.pathname.startsWith("/api/")) return;
  event.preventDefault();
  // The skip link moves the focus only: a review keeps its record in the URL's fragment.
  if (link.hash === "#main") byId("main").focus();
  else navigate(link.href, { replace: "replace" in link.dataset });
}

/** @param {Routes} table */
export function startRouter(table) {
  routes = table;
  addEventListener("click", followLink);
  addEventListener("popstate", () => show("history"));
  return show("load");
}
