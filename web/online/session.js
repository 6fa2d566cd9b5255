// Who is signed in, which match they are in, and the tab's one socket.
import { api, SOCKET_PATH } from "../net/api.js";
import { backoff, Socket } from "../net/socket.js";
import { Channel } from "../shell/channel.js";

/** @import { Match, Player, ServerMessage } from "../net/protocol.js" */

export const session = {
  /** @type {Player | null} */
  player: null,
  /** The id of the player's live match. @type {string | null} */
  match: null,
  /** That match until it next changes, so that its screen opens without a request. @type {Match | null} */
  snapshot: null,
  /** @type {import("../net/socket.js").Link} */
  link: "closed",
  hellos: 0,
};

/** @type {Channel<void>} */
export const sessionChanged = new Channel();
/** @type {Channel<ServerMessage>} */
export const messages = new Channel();
/** The sign-in ended without the player asking here. Carries their live match. @type {Channel<string | null>} */
export const signInLapsed = new Channel();

let watchers = 0;
let known = false;
// Raised by every sign-in and sign-out, so that an answer from before one is ignored.
let epoch = 0;
/** @type {Promise<void> | null} */
let asking = null;

export const socket = new Socket(location.origin.replace(/^http/, "ws") + SOCKET_PATH, {
  message: hear,
  link(link) {
    session.link = link;
    sessionChanged.emit();
  },
  doubt: () => void refresh().catch(() => {}),
});

// A signed-in player's socket keeps their seat present on every screen. A visitor needs one only to watch.
const fitSocket = () => (session.player || watchers ? socket.open() : socket.close());

/** @param {Player | null} player @param {string | null} [match] */
export function setPlayer(player, match = null) {
  known = true;
  if (player?.id !== session.player?.id) {
    epoch++;
    socket.close();
  }
  if (match !== session.match) session.snapshot = null;
  Object.assign(session, { player, match });
  fitSocket();
  sessionChanged.emit();
}

/** @param {{player: Player | null, match: string | null}} truth */
function learn({ player, match }) {
  const before = { ...session };
  setPlayer(player, match);
  if (before.player && !player) signInLapsed.emit(before.match);
}

/** Asks the server who is signed in. */
export function refresh() {
  const asked = epoch;
  asking ??= api
    .session()
    .then(({ player, match }) => {
      // An open socket knows better than an answer that was on its way whether a match is live.
      if (asked === epoch) learn({ player, match: player && session.link === "open" ? session.match : match });
    })
    .finally(() => (asking = null));
  return asking;
}

/** The player or null, once the server has said which. */
export async function whoAmI() {
  if (!known) await refresh();
  return session.player;
}

/** Signs out or deletes the account, without taking the socket's end for a lapse. @param {() => Promise<unknown>} request */
export async function leave(request) {
  socket.close();
  try {
    await request();
    setPlayer(null);
  } finally {
    fitSocket();
  }
}

/** Keeps the socket open for a spectator until `signal` ends. @param {AbortSignal} signal */
export function holdSocket(signal) {
  watchers++;
  fitSocket();
  signal.addEventListener("abort", () => {
    watchers--;
    fitSocket();
  });
}

/** @param {ServerMessage} message */
function hear(message) {
  if (message.type === "hello") {
    session.hellos++;
    learn(message);
  } else if (message.type === "state" && message.seat !== null && !message.result) {
    Object.assign(session, { match: message.match, snapshot: message });
    sessionChanged.emit();
  } else if ("result" in message && message.result && message.match === session.match) {
    Object.assign(session, { match: null, snapshot: null });
    sessionChanged.emit();
  } else if (message.type === "acted" || message.type === "presence") session.snapshot = null;
  messages.emit(message);
}

/** Finds out who is signed in, however long the server takes to appear, and looks after the socket from then on. */
export async function restore() {
  const wake = () => (known ? socket.wake() : refresh().catch(() => {}));
  for (const event of ["online", "offline"]) addEventListener(event, wake);
  document.addEventListener("visibilitychange", () => document.hidden || wake());
  document.addEventListener("resume", wake);
  for (let failures = 0; !known; failures++) {
    if (navigator.onLine || failures === 0) await refresh().catch(() => {});
    if (!known) await new Promise((resolve) => setTimeout(resolve, backoff(failures)));
  }
}
