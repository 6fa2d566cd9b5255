// Who is signed in. Tabs share the cookie, so they tell each other when it changes.
import { ApiError, isTemporary } from "../net/api.js";
import { Emitter } from "../shell/emitter.js";
import { api } from "./api.js";
import { forgetDrafts } from "./parts/drafts.js";
import { accessRefused, useCredentials } from "./request.js";

/** @import { Actor } from "./types.js" */

/** `note` says why nobody is signed in. @type {{actor: Actor | null, note: string}} */
export const session = { actor: null, note: "" };
/** @type {Emitter<void>} */
export const sessionChanged = new Emitter();

export const STORE_AWAY = "The node or its store does not answer. While the store is away, only ops.token gets in.";

const otherTabs = new BroadcastChannel("staff");
let changes = 0;
/** @type {string | null} */
let lastId = null;

export const isAdmin = () => session.actor?.role === "admin";
/** @param {string} id */
export const isMe = (id) => session.actor?.id === id;
/** A moderator does not decide in a matter of their own. @param {string[]} playerIds */
export const mayDecideOn = (...playerIds) => isAdmin() || !playerIds.some(isMe);

/** @param {Actor | null} actor */
function become(actor, note = "") {
  changes++;
  if (actor && actor.id !== lastId) forgetDrafts();
  if (actor) lastId = actor.id;
  if (!actor || actor.id) useCredentials(null);
  Object.assign(session, { actor, note });
  sessionChanged.emit();
}

/** Catches up with a sign-in elsewhere or a change of role. A refusal ends the session through `accessRefused`. */
export async function recheck() {
  const before = changes;
  const actor = await api.me().catch(() => null);
  const isSame = actor?.id === session.actor?.id && actor?.role === session.actor?.role;
  if (actor && before === changes && !isSame) become(actor);
}

export async function startSession() {
  await api.me().then(become, (error) => become(null, isTemporary(error) ? STORE_AWAY : ""));
  accessRefused.on(({ code }) => {
    if (!session.actor) return;
    if (code === "forbidden") recheck();
    else become(null, "Your session has ended. Sign in to go on where you were.");
  });
  otherTabs.onmessage = recheck;
  addEventListener("focus", () => session.actor && recheck());
}

/** @param {string} name @param {string} password */
export async function signIn(name, password) {
  become((await api.signIn(name, password)).staff);
  otherTabs.postMessage(null);
}

/** @param {string} token */
export async function signInWithToken(token) {
  const wrong = new ApiError("bad_credentials", "That is not this node's ops.token.", 401);
  // A header cannot carry other characters.
  if (!/^[ -~]+$/.test(token)) throw wrong;
  useCredentials(token);
  try {
    const actor = await api.me();
    // With a wrong token, the server goes by the cookie.
    if (actor.id) throw wrong;
    become(actor);
  } catch (error) {
    useCredentials(null);
    throw error instanceof ApiError && error.status === 401 ? wrong : error;
  }
}

/** Leaves the cookie alone, which cannot be ended while the store is away. */
export const askForToken = () => become(null, STORE_AWAY);

export async function signOut() {
  if (session.actor?.id) await api.signOut();
  forgetDrafts();
  become(null, "You have signed out.");
  otherTabs.postMessage(null);
}
