// Leaving for a sign-in provider, which sends the browser back to screens/provider-return.js.
import { accountApi } from "../net/account-api.js";
import { ApiError } from "../net/api.js";
import { followCookie } from "../online/follow-cookie.js";
import { session } from "../online/session.js";
import { showDialog } from "../shell/dialog.js";
import { failureText } from "../shell/format.js";
import { tabStorage } from "../shell/storage.js";
import { button, h, setText } from "../ui/dom.js";

/** @import { Confirmation, Provider, ProviderRequest } from "../net/account-api.js" */
/** @typedef {{provider: Provider, purpose: NonNullable<ProviderRequest["purpose"]>, next: string}} Attempt */

const ATTEMPT_KEY = "provider-attempt";
/** The server takes no longer one. The tab keeps the whole of it. */
const MAX_NEXT = 500;
/** The page cannot tell that a provider's page hangs, or that the player has stopped it. */
const LEAVING_MS = 3000;

/** What this tab last went to this provider for. @param {string} id */
export function lastAttempt(id) {
  const attempt = /** @type {Attempt | null} */ (tabStorage.get(ATTEMPT_KEY));
  return attempt?.provider.id === id ? attempt : null;
}

/** Resolves if the page is still here after a while, or when Back brings it out of the browser's cache. */
const stillHere = () =>
  new Promise((resolve) => {
    setTimeout(resolve, LEAVING_MS);
    addEventListener("pageshow", resolve, { once: true });
  });

/**
 * A browser goes on waiting for a page that hangs, and would go there in the middle of whatever the player did next.
 * @param {string} url @param {AbortSignal} signal
 */
function leaveUnlessPlayerMovesOn(url, signal) {
  const leaving = new AbortController();
  function stay() {
    leaving.abort();
    window.stop();
  }
  signal.addEventListener("abort", stay, { signal: leaving.signal });
  // Before the form's own request, which stopping would end too.
  addEventListener("submit", stay, { capture: true, signal: leaving.signal });
  addEventListener("pagehide", () => leaving.abort(), { signal: leaving.signal });
  location.assign(url);
}

/** @param {Attempt} attempt @param {AbortSignal} signal Once it aborts, the player stays. @param {Confirmation} [password] */
export async function goToProvider(attempt, signal, password) {
  const { provider, purpose, next } = attempt;
  const body = "You are in a match, and will forfeit it if you stay away.";
  const question = { title: `Leave for ${provider.label}?`, body, no: "Stay", yes: "Leave", signal };
  if (session.match && !(await showDialog(question))) return;
  const player = purpose === "sign_in" ? undefined : session.player?.id;
  const request = { purpose, next: next.length > MAX_NEXT ? "/" : next, password, player };
  const { url } = await accountApi.startWithProvider(provider.id, request).catch(followCookie);
  if (signal.aborted) return;
  tabStorage.set(ATTEMPT_KEY, attempt);
  leaveUnlessPlayerMovesOn(url, signal);
  await stillHere();
}

/**
 * A button for each provider. One that hangs holds up neither the others nor the rest of the screen.
 * @param {Provider[]} providers @param {Omit<Attempt, "provider">} goal @param {AbortSignal} signal @param {string} [kind]
 */
export function providerButtons(providers, goal, signal, kind = "") {
  const problem = h("p", { class: "error", role: "alert" });
  let latest = new AbortController();
  signal.addEventListener("abort", () => latest.abort());

  /** @param {Provider} provider */
  function providerButton(provider) {
    async function press() {
      if (root.ariaBusy) return;
      latest.abort();
      const own = (latest = new AbortController());
      root.ariaBusy = "true";
      setText(problem, "");
      try {
        await goToProvider({ provider, ...goal }, own.signal);
      } catch (error) {
        if (!(error instanceof ApiError)) throw error;
        if (!own.signal.aborted) setText(problem, failureText(error));
      } finally {
        root.ariaBusy = null;
      }
    }
    const root = button(`${goal.purpose === "confirm" ? "Confirm" : "Continue"} with ${provider.label}`, press, kind);
    return root;
  }
  return h("div", { class: "stack providers" }, providers.map(providerButton), problem);
}
