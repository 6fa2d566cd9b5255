// The staff's messages about the player's account, until the player dismisses them.
import { api, keepTrying } from "../net/api.js";
import { followCookie } from "./follow-cookie.js";
import { onRefresh, session } from "./session.js";

/** The last id that this tab has dismissed, by player. The server may have yet to hear. @type {Map<string | undefined, number>} */
const dismissed = new Map();

export const unseenMessages = () => session.messages.filter(({ id }) => id > (dismissed.get(session.player?.id) ?? 0));

/** Dismisses this message and all before it, in every tab. @param {number} through */
export function dismissMessages(through) {
  const player = session.player?.id;
  if (!player) return;
  dismissed.set(player, through);
  keepTrying(() => api.messagesSeen(player, through).catch(followCookie)).catch(() => {});
}

/** For a screen that shows what a void or a new name changes. @param {() => void} listener @param {AbortSignal} signal */
export function onAccountRevised(listener, signal) {
  const newest = () => session.messages.at(-1)?.id ?? 0;
  let known = newest();
  function check() {
    if (newest() <= known) return;
    known = newest();
    listener();
  }
  onRefresh([], check, signal);
}
