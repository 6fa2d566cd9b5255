// Who is signed in, which match they are in, and the tab's one socket.
import { api, SOCKET_PATH } from "../net/api.js";
import { backoff, sleep } from "../net/retry.js";
import { Socket } from "../net/socket.js";
import { Emitter } from "../shell/emitter.js";

/** @import { Match, Player, ServerMessage } from "../net/protocol.js" */

export const session = {
  /** @type {Player | null} */
  player: null,
  /** The id of the player's live match. @type {string | null} */
  match: null,
  /** A copy of that match, dropped when it changes, so that its screen opens without a request. @type {Match | null} */
  snapshot: null,
  /** @type {import("../net/socket.js").ConnectionState} */
  connection: "closed",
  hellos: 0,
};

/** @type {Emitter<void>} */
export const sessionChanged = new Emitter();
/** @type {Emitter<ServerMessage>} */
export const messages = new Emitter();
/** The sign-in ended, but not by a sign-out in this tab. Carries the live match. @type {Emitter<string | null>} */
export const signInExpired = new Emitter();

let spectators = 0;
let loaded = false;
// Incremented by every sign-in and sign-out, so that an older response is ignored.
let generation = 0;
/** @type {Promise<void> | null} */
let refreshing = null;

export const socket = new Socket(location.origin.replace(/^http/, "ws") + SOCKET_PATH, {
  message: handleMessage,
  stateChanged(state) {
    session.connection = state;
    sessionChanged.emit();
  },
  checkSignIn: () => void refresh().catch(() => {}),
});

// A signed-in player's socket keeps their seat present on every screen. A visitor needs one only to watch.
const updateSocket = () => (session.player || spectators ? socket.open() : socket.close());

/** @param {Player | null} player @param {string | null} [match] */
export function setPlayer(player, match = null) {
  loaded = true;
  if (player?.id !== session.player?.id) {
    generation++;
    socket.close();
  }
  if (match !== session.match) session.snapshot = null;
  Object.assign(session, { player, match });
  updateSocket();
  sessionChanged.emit();
}

/** @param {{player: Player | null, match: string | null}} answer */
function applyServerSession({ player, match }) {
  const before = { ...session };
  setPlayer(player, match);
  if (before.player && !player) signInExpired.emit(before.match);
}

/** Asks the server who is signed in. */
export function refresh() {
  const startedIn = generation;
  refreshing ??= api
    .session()
    .then(({ player, match }) => {
      // While the socket is open, its match wins: the response may be older than its last message.
      if (startedIn === generation)
        applyServerSession({ player, match: player && session.connection === "open" ? session.match : match });
    })
    .finally(() => (refreshing = null));
  return refreshing;
}

/** The player or null, once the server has said which. */
export async function currentPlayer() {
  if (!loaded) await refresh();
  return session.player;
}

/** Signs out or deletes the account, closing the socket first so that `signInExpired` does not fire. @param {() => Promise<unknown>} request */
export async function endSession(request) {
  socket.close();
  try {
    await request();
    setPlayer(null);
  } finally {
    updateSocket();
  }
}

/** Keeps the socket open for a spectator until `signal` aborts. @param {AbortSignal} signal */
export function keepSocketOpen(signal) {
  spectators++;
  updateSocket();
  signal.addEventListener("abort", () => {
    spectators--;
    updateSocket();
  });
}

/** @param {ServerMessage} message */
function handleMessage(message) {
  if (message.type === "hello") {
    session.hellos++;
    applyServerSession(message);
  } else if (message.type === "state" && message.seat !== null && !message.result) {
    Object.assign(session, { match: message.match, snapshot: message });
    sessionChanged.emit();
  } else if ("result" in message && message.result && message.match === session.match) {
    Object.assign(session, { match: null, snapshot: null });
    sessionChanged.emit();
  } else if (message.type === "acted" || message.type === "presence") session.snapshot = null;
  messages.emit(message);
}

/** Loads the session, retrying until the server answers. Checks the socket when the network or the tab returns. */
export async function restore() {
  const check = () => (loaded ? socket.checkNow() : refresh().catch(() => {}));
  for (const event of ["online", "offline"]) addEventListener(event, check);
  document.addEventListener("visibilitychange", () => document.hidden || check());
  document.addEventListener("resume", check);
  for (let failures = 0; !loaded; failures++) {
    let retryInMs = 0;
    if (navigator.onLine || failures === 0) await refresh().catch((error) => (retryInMs = error.retryInMs));
    if (!loaded) await sleep(backoff(failures, retryInMs));
  }
}
