// Who is signed in, which match they are in, and the tab's one socket.
import { api, isTemporary, keepTrying, SOCKET_PATH } from "../net/api.js";
import { backoff, sleep } from "../net/retry.js";
import { Socket } from "../net/socket.js";
import { Emitter } from "../shell/emitter.js";
import { deviceStorage } from "../shell/storage.js";

/** @import { Match, Player, Seat, ServerMessage, Session } from "../net/protocol.js" */
/** @typedef {Partial<Session>} SessionAnswer A node of the first release gives only `player` and `match`. */

export const BAN_KEY = "ban";

export const session = {
  /** @type {Player | null} */
  player: null,
  /** The id of the player's live match. @type {string | null} */
  match: null,
  /** The id of their last finished one. Undefined until a node has said. @type {string | null | undefined} */
  lastMatch: undefined,
  /** How long a seat may stay away. @type {number | undefined} */
  abandonMs: undefined,
  /** @type {import("../net/socket.js").ConnectionState} */
  connection: "closed",
  /** The server has said who is signed in. */
  isLoaded: false,
  /** The server has been asked who is signed in, and has not said. */
  isUnknown: false,
  /** Counts this player's sockets. */
  hellos: 0,
  /** What the staff have to tell the player. @type {Session["messages"]} */
  messages: [],
};

/** @type {Emitter<void>} */
export const sessionChanged = new Emitter();
/** @type {Emitter<ServerMessage>} */
export const messages = new Emitter();
/** The tab now has another player, or none, so whatever was under way is over. @type {Emitter<void>} */
export const accountChanged = new Emitter();
/** The same, when it was not this tab's doing. Carries how things were. @type {Emitter<typeof session>} */
export const accountChangedElsewhere = new Emitter();
/** @type {Emitter<{answer: SessionAnswer, heardMeanwhile: Set<string>}>} */
const refreshed = new Emitter();

/** Tabs share the cookie, and tell each other when they have changed it. */
const otherTabs = new BroadcastChannel("session");
let spectators = 0;
// An answer is ignored if a later request has been answered, or the account has changed since it was asked for.
let requests = 0;
let outdatedBelow = 0;
/** @type {Promise<void> | null} */
let firstLoad = null;

export const socket = new Socket(location.origin.replace(/^http/, "ws") + SOCKET_PATH, {
  message: handleMessage,
  stateChanged(state) {
    session.connection = state;
    sessionChanged.emit();
  },
  // It also finds out whether the sign-in has ended: browsers hide the status of a refused handshake.
  probe: refresh,
});

// A signed-in player's socket keeps their seat present on every screen. A visitor needs one only to watch.
const updateSocket = () => (session.player || spectators ? socket.open() : socket.close());

/** @param {Player | null} player @param {string | null} match @param {SessionAnswer["last_match"]} [lastMatch] */
function setPlayer(player, match, lastMatch) {
  const isAnother = session.isLoaded && player?.id !== session.player?.id;
  session.isLoaded = true;
  if (isAnother) {
    outdatedBelow = ++requests;
    socket.close();
    Object.assign(session, { match: null, lastMatch: undefined, hellos: 0, messages: [] });
  }
  if (lastMatch !== undefined) session.lastMatch = lastMatch;
  else if (session.match && session.match !== match) session.lastMatch = session.match;
  Object.assign(session, { player, match, isUnknown: false });
  if (isAnother) accountChanged.emit();
  updateSocket();
  sessionChanged.emit();
  return isAnother;
}

/** @type {(...answer: Parameters<typeof setPlayer>) => void} */
function followServer(...answer) {
  const before = { ...session };
  if (setPlayer(...answer)) accountChangedElsewhere.emit(before);
}

/** Asks the server who is signed in, and what they are doing. @param {AbortSignal} [signal] */
export async function refresh(signal) {
  const number = ++requests;
  /** @type {Set<string>} */
  const heardMeanwhile = new Set();
  const listening = new AbortController();
  messages.on(({ type }) => heardMeanwhile.add(type), listening.signal);
  const answer = await api.session(signal).finally(() => listening.abort());
  // Only this answer has it, however late it is: it has removed the cookie.
  if (answer.ban) deviceStorage.set(BAN_KEY, { ...answer.ban, at: Date.now() });
  if (number < outdatedBelow) return;
  outdatedBelow = number;
  session.abandonMs = answer.abandon_ms ?? session.abandonMs;
  // An open socket knows the matches better: the answer may be older than its last message.
  const isFollowed = session.connection === "open" && answer.player?.id === session.player?.id;
  if (isFollowed) followServer(answer.player, session.match, session.lastMatch ?? answer.last_match);
  else followServer(answer.player, answer.match, answer.last_match);
  session.messages = answer.messages ?? [];
  refreshed.emit({ answer, heardMeanwhile });
}

export const refreshSoon = () => void keepTrying(refresh).catch(() => {});

let isStale = false;
/** @type {Promise<void> | null} */
let catchingUp = null;

/** A void of many matches tells of each, so one read at a time serves all that came before it. */
async function catchUp() {
  while (isStale) {
    await sleep(backoff(1));
    isStale = false;
    await keepTrying(refresh).catch(() => {});
  }
  catchingUp = null;
}

/**
 * For what the socket tells only as it happens, and so not to a tab that was away.
 * @param {ServerMessage["type"][]} newer The messages that outdate an answer which was on its way.
 * @param {(answer: SessionAnswer) => void} apply @param {AbortSignal} [signal]
 */
export const onRefresh = (newer, apply, signal) =>
  refreshed.on(({ answer, heardMeanwhile }) => newer.some((type) => heardMeanwhile.has(type)) || apply(answer), signal);

/** The player or null, once the server has said which. */
export async function currentPlayer() {
  if (!session.isLoaded) await (firstLoad ??= refresh().finally(() => (firstLoad = null)));
  return session.player;
}

/** @param {Match} match @returns {Seat | null} */
export function mySeat({ players }) {
  const isMe = (/** @type {Seat} */ seat) => players[seat].id === session.player?.id;
  return isMe(0) ? 0 : isMe(1) ? 1 : null;
}

/** After a sign-in or a sign-up in this tab. A claim or a new name leaves the same player in the same match. @param {Player} player */
export async function beginSession(player) {
  deviceStorage.set(BAN_KEY, null);
  setPlayer(player, player.id === session.player?.id ? session.match : null);
  otherTabs.postMessage(null);
  await refresh().catch(refreshSoon);
}

/** Signs out or deletes the account. @param {() => Promise<unknown>} request */
export async function endSession(request) {
  // Or its closing would look like another tab's doing.
  socket.close();
  try {
    await request().catch(async (error) => {
      // Only the answer may have been lost.
      const after = isTemporary(error) ? await api.session().catch(() => null) : null;
      if (!after || after.player) throw error;
    });
    setPlayer(null, null);
    otherTabs.postMessage(null);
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
    if (message.player?.id !== session.player?.id) {
      // The cookie has changed, and this socket makes way for a new one.
      followServer(message.player, message.match);
      return refreshSoon();
    }
    session.hellos++;
    setPlayer(message.player, message.match);
  } else if (message.type === "state" && message.seat !== null && !message.result) {
    if (message.match !== session.match) setPlayer(session.player, message.match);
  } else if ("result" in message && message.result && message.match === session.match) {
    setPlayer(session.player, null);
    // For the new rating.
    refreshSoon();
  } else if (message.type === "account_changed") {
    isStale = true;
    catchingUp ??= catchUp();
  }
  messages.emit(message);
}

/** Loads the session, retrying until the server answers. Checks it again when the network or the tab returns. */
export async function restore() {
  const check = () => (session.isLoaded ? socket.checkNow() : currentPlayer().catch(() => {}));
  // A tab that slept has missed what the others said. A lost socket asks by itself.
  function wake() {
    if (session.isLoaded && session.connection !== "lost") refresh().catch(() => {});
    check();
  }
  for (const event of ["online", "offline"]) addEventListener(event, check);
  document.addEventListener("visibilitychange", () => document.hidden || wake());
  document.addEventListener("resume", check);
  otherTabs.onmessage = refreshSoon;
  for (let failures = 0; !session.isLoaded; failures++) {
    let retryInMs = 0;
    if (navigator.onLine || failures === 0) await currentPlayer().catch((error) => (retryInMs = error.retryInMs));
    if (session.isLoaded) return;
    session.isUnknown = true;
    sessionChanged.emit();
    await sleep(backoff(failures, retryInMs));
  }
}
