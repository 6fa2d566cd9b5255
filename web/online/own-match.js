// The player's live match. It is followed on every screen, so that leaving its own loses nothing that is unsent.
import { Emitter } from "../shell/emitter.js";
import { clock, sentence } from "../shell/format.js";
import { deviceStorage, tabStorage } from "../shell/storage.js";
import { LiveMatch } from "./live-match.js";
import { delayed, NOTICEABLE_MS } from "./resender.js";
import { accountChanged, messages, session, socket } from "./session.js";

/** @import { Match, Seat } from "../net/protocol.js" */
/** @import { Unsent } from "./live-match.js" */

/** It stays after its end, until the next one starts. @type {LiveMatch | null} */
export let ownMatch = null;
/** Also emitted once a wait has become noticeable. @type {Emitter<void>} */
export const ownMatchChanged = new Emitter();
/** Why something that was shown as done has been taken back. @type {Emitter<string>} */
export const takenBack = new Emitter();

let isSlow = false;
let slowTimer = 0;
/** Once a resignation has been put on a socket, it may count whatever happens next. */
let hasSentResignation = false;

/** What a reload must not lose. @returns {Unsent & {match?: string, player?: string}} */
const stored = () => Object(tabStorage.get("unsent"));

/** The id of the match that this tab is playing, or was when it was last loaded. */
export const storedMatch = () => stored().match;

export const SHARED_MATCH_KEY = "live-match";

/** The live match as any tab of this browser last saw it. */
export const sharedMatch = () =>
  /** @type {{actions: string[], at: number} | null} */ (deviceStorage.get(SHARED_MATCH_KEY));

function onChange() {
  if (!ownMatch) return;
  const { match, pending, resignedAt, isWaiting } = ownMatch;
  tabStorage.set(
    "unsent",
    match.result ? null : { match: match.match, player: session.player?.id, pending, resignedAt },
  );
  if (match.match === session.match) deviceStorage.set(SHARED_MATCH_KEY, { actions: match.actions, at: Date.now() });
  if (resignedAt === null) hasSentResignation = false;
  if (!isWaiting) {
    clearTimeout(slowTimer);
    slowTimer = 0;
    isSlow = false;
  } else slowTimer ||= setTimeout(onSlow, NOTICEABLE_MS);
  ownMatchChanged.emit();
}

function onSlow() {
  isSlow = true;
  ownMatchChanged.emit();
}

/** @param {Match} match @param {Seat} seat */
export function followOwnMatch(match, seat) {
  if (ownMatch?.match.match === match.match) return ownMatch;
  const before = stored();
  ownMatch?.stop();
  ownMatch = new LiveMatch(match, seat, {
    send(message) {
      hasSentResignation ||= message.type === "resign" && session.connection === "open";
      socket.send(message);
    },
    changed: onChange,
    refused: (reason) => takenBack.emit(sentence(reason)),
  });
  const isSame = before.match === match.match && before.player === session.player?.id;
  hasSentResignation = isSame;
  ownMatch.restore(isSame ? before : { pending: null, resignedAt: null });
  return ownMatch;
}

/** What the player did that the server has yet to answer, once that is worth saying. */
export function unsentText() {
  if (!ownMatch?.isWaiting) return null;
  if (ownMatch.resignedAt !== null) return "Sending your resignation…";
  return isSlow || delayed.size || session.connection !== "open" ? `Sending ${ownMatch.pending?.action}…` : null;
}

export const canTakeBackResignation = () => ownMatch?.resignedAt != null && !hasSentResignation;

export function takeBackResignation() {
  if (canTakeBackResignation()) ownMatch?.restore({ pending: ownMatch.pending, resignedAt: null });
}

/** "May", since another device can hold the seat, and the server may notice the loss later than we do. */
export function forfeitWarning() {
  if (!session.match || session.connection !== "lost") return null;
  if (!session.abandonMs || !socket.heardAt) return "Offline: you may forfeit";
  const left = socket.heardAt + session.abandonMs - Date.now();
  return left > 0 ? `Offline: you may forfeit in ${clock(left)}` : "Offline: you may have forfeited";
}

messages.on((message) => {
  if (message.type === "state" && message.seat !== null && !message.result) followOwnMatch(message, message.seat);
  ownMatch?.handleMessage(message);
  const isFree = session.player && !session.match;
  if (isFree && ["hello", "state", "ended"].includes(message.type)) deviceStorage.set(SHARED_MATCH_KEY, null);
});

accountChanged.on(() => {
  ownMatch?.stop();
  ownMatch = null;
  ownMatchChanged.emit();
});
