// The player's one invitation, which every tab and screen knows of.
import { isBusy } from "../net/retry.js";
import { Emitter } from "../shell/emitter.js";
import { toast } from "../shell/page.js";
import { Resender } from "./resender.js";
import { accountChanged, messages, onRefresh, session, socket } from "./session.js";

export const invitation = {
  /** The open one. @type {string | null} */
  id: null,
  expiresAt: 0,
  /** What the server has yet to answer. @type {"invite" | "uninvite" | null} */
  pending: null,
  /** Why none could be made. @type {string | null} */
  refusal: null,
};
/** @type {Emitter<void>} */
export const invitationChanged = new Emitter();

let expiryTimer = 0;
const resender = new Resender({
  unanswered: () => invitation.pending && { type: invitation.pending },
  send: (message) => socket.send(message),
});

/** @param {Partial<typeof invitation>} change */
function set(change) {
  Object.assign(invitation, change);
  clearTimeout(expiryTimer);
  if (invitation.id) expiryTimer = setTimeout(end, invitation.expiresAt - Date.now(), "Your invitation has expired.");
  resender.update();
  invitationChanged.emit();
}

/** @param {string} [notice] */
function end(notice) {
  if (notice) toast(notice);
  set({ id: null, pending: invitation.pending === "invite" && !session.match ? "invite" : null });
}

/** @param {{invite: string, expires_in_ms: number}} open */
const opened = ({ invite, expires_in_ms }) => ({ id: invite, expiresAt: Date.now() + expires_in_ms });

/** Makes or renews the invitation, trying until `signal` aborts. @param {AbortSignal} signal */
export function invite(signal) {
  set({ pending: "invite", refusal: null });
  signal.addEventListener("abort", () => invitation.pending === "invite" && set({ pending: null }));
}

export const withdrawInvitation = () => set({ pending: "uninvite" });

messages.on((message) => {
  const isInviting = invitation.pending === "invite";
  if (message.type === "invited") set({ ...opened(message), pending: isInviting ? null : invitation.pending });
  else if (message.type === "uninvited") end("The invitation is withdrawn.");
  // The match may have used it up. If not, the session says so when the match ends.
  else if (message.type === "state" && session.match && (invitation.id || isInviting)) end();
  else if (message.type === "refused" && isInviting && !isBusy(message)) {
    if (!message.match || message.code === "already_playing") set({ pending: null, refusal: message.message });
  }
  resender.handleMessage(message);
});

onRefresh(["invited", "uninvited"], ({ invitation: open }) => {
  if (open) set(opened(open));
  else if (open === null && invitation.id) end();
});
accountChanged.on(() => set({ id: null, pending: null }));
