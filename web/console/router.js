// Shows the screen of the address, or the sign-in in its place.
import { setTitle } from "../shell/page.js";
import { Emitter } from "../shell/emitter.js";
import { byId, fill } from "../ui/dom.js";
import { focusHeading, redraw } from "./parts/focus.js";
import { clearOutcome } from "./parts/outcome.js";
import { failureView, messageView } from "./screens/failure.js";
import { signInView } from "./screens/sign-in.js";
import { recheck, session, sessionChanged } from "./session.js";

/** @import { Screen } from "./types.js" */

/** @type {Emitter<void>} */
export const addressChanged = new Emitter();

/** @type {[RegExp, Screen][]} */
let routes = [];
let leaving = new AbortController();
let address = "";
let draws = 0;

const currentAddress = () => location.pathname + location.search;

/** @param {string} text */
function decode(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** @param {AbortSignal} signal @returns {ReturnType<Screen>} */
async function load(signal) {
  if (!session.actor) return signInView();
  const path = location.pathname.replace(/^\/console|\/$/g, "");
  for (const [pattern, screen] of routes) {
    const found = pattern.exec(path);
    if (found) return screen({ subject: decode(found[1] ?? ""), query: new URLSearchParams(location.search), signal });
  }
  return messageView("No such page", "The console has nothing at this address.");
}

/** @param {boolean} isArrival */
async function draw(isArrival) {
  const [main, mine, focused] = [byId("main"), ++draws, document.activeElement];
  main.ariaBusy = "true";
  const view = await load(leaving.signal).catch((error) => failureView(error, () => visit()));
  if (mine !== draws) return;
  if ("redirect" in view) {
    history.replaceState(null, "", view.redirect);
    return visit();
  }
  main.ariaBusy = null;
  main.inert = false;
  setTitle(`${view.title} · Console`);
  if (!isArrival) return redraw(main, view.root);
  fill(main, view.root);
  scrollTo(0, 0);
  // Somebody who went to the search box during the wait is left to type there.
  const isSearching = document.activeElement !== focused && document.activeElement?.matches("#header input");
  if (!isSearching) focusHeading(main);
}

/** @returns {Promise<void>} */
function visit() {
  leaving.abort();
  leaving = new AbortController();
  address = currentAddress();
  // The old screen stays on show during the wait, but its controls are about something else.
  byId("main").inert = true;
  clearOutcome();
  addressChanged.emit();
  return draw(true);
}

/** Aborts when the operator leaves the screen. */
export const screenSignal = () => leaving.signal;

/** Reads the screen again, and keeps the focus and the scroll. */
export const refresh = () => draw(false);

/** For a screen whose address no longer names it. @param {string} url */
export const replaceAddress = (url) => history.replaceState(null, "", (address = url));

/** @param {string} url */
export function navigate(url) {
  if (url !== currentAddress()) history.pushState(null, "", url);
  if (session.actor) recheck();
  visit();
}

/** @param {MouseEvent} event */
function onClick(event) {
  const link = event.target instanceof Element ? event.target.closest("a") : null;
  if (!link || event.button || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  if (link.hash) byId(link.hash.slice(1)).focus();
  else navigate(link.pathname + link.search);
}

/** @param {typeof routes} screens */
export function startRouter(screens) {
  routes = screens;
  addEventListener("click", onClick);
  addEventListener("popstate", () => currentAddress() !== address && visit());
  sessionChanged.on(visit);
}
