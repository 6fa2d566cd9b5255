// An invitation's link: lets the invitee in, as a guest if they like, and seats them, or says why not.
import { guestEntry } from "../account/guest-entry.js";
import { loadWaysIn } from "../account/site.js";
import { waitingPawns } from "../board/pieces.js";
import { accountApi } from "../net/account-api.js";
import { api, ApiError } from "../net/api.js";
import { isBusy } from "../net/retry.js";
import { Resender } from "../online/resender.js";
import { isPaused, noticeChanged } from "../online/service-notice.js";
import { messages, session, socket, currentPlayer } from "../online/session.js";
import { nameOf, profileUrl, sentence } from "../shell/format.js";
import { messagePage, SITE_NAME } from "../shell/page.js";
import { navigate, preload, withNext } from "../shell/router.js";
import { fill, h, linkButton } from "../ui/dom.js";

/** @import { ErrorCode } from "../net/api.js" */

const SEATING = "Taking your seat…";

/** Why the inviter cannot play yet. After these the invitation is tried again. @type {Partial<Record<ErrorCode, string>>} */
const ABSENCES = { opponent_away: "not here", opponent_busy: "busy" };

/** @type {Partial<Record<ErrorCode, [string, string]>>} */
const FINAL_REFUSALS = {
  invite_unknown: ["No such invitation", "It was withdrawn, or the link is incomplete. Ask your friend for a new one."],
  invite_used: ["This invitation has been used", "A link starts one match only. Ask your friend for a new one."],
  invite_expired: ["This invitation has expired", "Links do not last for ever. Ask your friend for a new one."],
};

/** @param {{code: ErrorCode, message: string}} refusal */
function refusalPage({ code, message }) {
  const [title, text] = FINAL_REFUSALS[code] ?? ["You cannot join this match", sentence(message)];
  return messagePage(title, text, linkButton("Invite a friend", "/friend", "primary"), linkButton("Home", "/"));
}

/** @param {string} title @param {AbortSignal} signal */
async function visitorPage(title, signal) {
  const { guests } = await loadWaysIn();
  if (signal.aborted) return null;
  const text = `A friendly match on ${SITE_NAME}. You need no account.`;
  if (guests) return guestEntry({ picture: waitingPawns(), title, text, label: "Play as a guest" }, signal);
  return messagePage(
    title,
    `A friendly match on ${SITE_NAME}. All you need is an account.`,
    linkButton("Sign up and play", withNext("/sign-up"), "primary"),
    linkButton("Sign in", withNext("/sign-in")),
  );
}

/** @type {import("../shell/router.js").Screen} */
export default async function invitation({ param: invite, signal, navigation }) {
  let from, player;
  try {
    [{ from }, player] = await Promise.all([api.invite(invite), currentPlayer()]);
  } catch (error) {
    if (error instanceof ApiError && FINAL_REFUSALS[error.code]) return refusalPage(error);
    throw error;
  }
  if (signal.aborted) return null;
  if (player?.id === from.id) return navigate("/friend", { replace: true, navigation });
  const title = `${nameOf(from)} invites you to play`;
  preload("/match/any");
  if (!player) return visitorPage(title, signal);
  if (session.match) {
    const back = linkButton("Return to your match", `/match/${session.match}`, "primary");
    return messagePage(title, "Finish the match that you are playing, then open this link again.", back);
  }
  // Back, or a sign-in in another tab, is no request to be seated.
  if (navigation === "history")
    return messagePage(title, `A friendly match on ${SITE_NAME}.`, linkButton("Play", location.pathname, "primary"));

  const root = h("div", { "aria-live": "polite" }, messagePage(title, SEATING));
  let retrying = true;
  let lastCode = "";
  const resender = new Resender({
    unanswered: () => (retrying && !isPaused && !session.match ? { type: "accept", invite } : null),
    send: (message) => socket.send(message),
  });
  signal.addEventListener("abort", () => resender.stop());

  /** The server calls both sides of a block busy. The one who made it need not wait for nothing. */
  const sayIfBlocked = async () => {
    const { players } = await accountApi.blocks(player.id);
    if (signal.aborted || !players.some(({ id }) => id === from.id)) return;
    retrying = false;
    resender.stop();
    const text = `You have blocked ${nameOf(from)}. To play, unblock them and open this link again.`;
    fill(root, messagePage(title, text, linkButton("Their profile", profileUrl(from.name)), linkButton("Home", "/")));
  };
  function showPause() {
    if (lastCode === "paused") return;
    lastCode = "paused";
    const text = "New matches are paused. Keep this page open, and the match starts when the pause ends.";
    fill(root, messagePage(title, text, linkButton("Practice", "/practice"), linkButton("Home", "/")));
  }
  function followPause() {
    if (retrying && isPaused) showPause();
    else if (retrying && lastCode === "paused") {
      lastCode = "";
      fill(root, messagePage(title, SEATING));
    }
    resender.update();
  }
  noticeChanged.on(followPause, signal);
  messages.on((message) => {
    if (message.type !== "refused" || isBusy(message) || message.code === lastCode) return;
    if (message.match && message.code !== "already_playing") return;
    if (message.code === "paused") return showPause();
    lastCode = message.code;
    const absence = ABSENCES[message.code];
    retrying = Boolean(absence);
    const waiting = `${nameOf(from)} is ${absence} just now. Keep this page open, and the match starts as soon as it can.`;
    if (message.code === "opponent_busy") sayIfBlocked().catch(() => {});
    fill(root, retrying ? messagePage(title, waiting, linkButton("Home", "/")) : refusalPage(message));
  }, signal);
  messages.on((message) => resender.handleMessage(message), signal);
  followPause();
  return root;
}
