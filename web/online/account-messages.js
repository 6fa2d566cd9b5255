// The staff's messages about the player's account, until the player dismisses them.
import { accountApi } from "../net/account-api.js";
import { keepTrying } from "../net/api.js";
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
  keepTrying(() => accountApi.messagesSeen(player, through).catch(followCookie)).catch(() => {});
}

/**
 * For a screen that shows what a void, a new name or a guest's claim changes.
 * @param {() => void} listener @param {AbortSignal} signal
 */
export function onAccountRevised(listener, signal) {
  const newest = () => session.messages.at(-1)?.id ?? 0;
  let known = newest();
  let { player } = session;
  function check() {
    const isRenamed = session.player?.id === player?.id && session.player?.name !== player?.name;
    if (newest() <= known && !isRenamed) return;
    known = Math.max(known, newest());
    ({ player } = session);
    listener();
  }
  onRefresh([], check, signal);
}
