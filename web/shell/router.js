// Gives each screen a URL, loads its code when first needed, and aborts it when the player leaves.
import { ApiError } from "../net/api.js";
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
  try {
    const screen = await route.load().catch((error) => {
      // A deploy has replaced this build's files: a real page load gets the new ones.
      if (navigation !== "load" && navigator.onLine && !signal.aborted) location.reload();
      throw error;
    });
    if (signal.aborted) return null;
    return await screen.default({
      path,
      param: route.param,
      query: new URLSearchParams(location.search),
      signal,
      navigation,
    });
  } catch (error) {
    if (signal.aborted) return null;
    if (!(error instanceof ApiError)) console.error(error);
    return messagePage(
      "This page did not load",
      error instanceof ApiError ? error.message : "Check your connection, then try again.",
      button("Try again", () => location.reload(), "primary"),
      linkButton("Practice", "/practice"),
    );
  }
}

/** @param {ScreenContext["navigation"]} navigation */
async function show(navigation) {
  current.abort();
  const { signal } = (current = new AbortController());
  const main = byId("main");
  main.setAttribute("aria-busy", "true");
  setTitle("");
  const node = await render(navigation, signal);
  if (signal.aborted || !node) return;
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
