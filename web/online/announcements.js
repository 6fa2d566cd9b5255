// What the staff have to tell this player, in words: a ban, the notice, and messages about the account.
import { dateAndTime, DAY_MS, longDuration } from "../shell/dates.js";
import { delta, sentence } from "../shell/format.js";
import { deviceStorage } from "../shell/storage.js";
import { h } from "../ui/dom.js";
import { dismissMessages, unseenMessages } from "./account-messages.js";
import { currentBan, forgetBan } from "./ban.js";
import { isPaused, noticeText } from "./service-notice.js";

/** @import { AccountMessage } from "../net/protocol.js" */
/** @import { Child } from "../ui/dom.js" */
/**
 * @typedef {object} Announcement
 * @property {string} key While it stays the same, so do the words.
 * @property {"ban" | "notice" | "messages"} kind
 * @property {() => HTMLElement[]} paragraphs
 * @property {() => void} dismiss
 */

export const DISMISSED_NOTICE_KEY = "dismissed-notice";

/** @param {string} heading @param {(Child | Child[])[]} rest */
const paragraph = (heading, ...rest) => h("p", {}, h("b", {}, heading), " ", ...rest);

/** Isolated, as it may run from right to left. @param {string | null} reason */
const reasonText = (reason) => (reason ? [" Reason: ", h("bdi", {}, sentence(reason))] : null);

/** @param {number} endsAt */
const banLength = (endsAt) => `for ${longDuration(endsAt - Date.now())}, until ${dateAndTime(endsAt)}`;

/** @returns {Announcement | null} */
function ban() {
  const current = currentBan();
  if (!current) return null;
  const { reason, endsAt } = current;
  const heading = () => `Your account is banned ${endsAt === null ? "permanently" : banLength(endsAt)}.`;
  return {
    // Each tab that is told has its own idea of the end, a moment apart.
    key: `ban ${endsAt === null} ${reason}`,
    kind: "ban",
    paragraphs: () => [paragraph(heading(), reasonText(reason))],
    dismiss: forgetBan,
  };
}

/** @returns {Announcement | null} */
function notice() {
  const key = `notice ${isPaused} ${noticeText}`;
  const dismissed = Object(deviceStorage.get(DISMISSED_NOTICE_KEY));
  // The same words on another day are a new notice.
  if (!noticeText || (dismissed.key === key && Date.now() - dismissed.at < DAY_MS)) return null;
  return {
    key,
    kind: "notice",
    paragraphs: () => [paragraph(isPaused ? "New matches are paused." : "Notice:", h("bdi", {}, noticeText))],
    dismiss: () => deviceStorage.set(DISMISSED_NOTICE_KEY, { key, at: Date.now() }),
  };
}

/** @param {Extract<AccountMessage, {kind: "voided"}>} message */
function voided({ count, matches, rating_change, trophy_change }) {
  const links = matches.flatMap((id, index) => [
    index ? ", " : " ",
    h("a", { href: `/match/${encodeURIComponent(id)}` }, count === 1 ? "See the match" : `match ${index + 1}`),
  ]);
  const lead = count > 1 && (count > matches.length ? ` See the last ${matches.length}:` : " See");
  return paragraph(
    count === 1 ? "One of your matches was voided." : `${count.toLocaleString("en")} of your matches were voided.`,
    rating_change || trophy_change
      ? ["Elo\u00a0", delta(rating_change), ", trophies\u00a0", delta(trophy_change), "."]
      : "Your Elo and trophies are unchanged.",
    h("span", { class: "links" }, lead, links, "."),
  );
}

/** @param {Extract<AccountMessage, {kind: "renamed"}>} message */
const renamed = ({ name, reason }) =>
  paragraph(
    "A moderator has changed your name.",
    "Sign in as ",
    h("bdi", {}, name),
    " from now on.",
    reasonText(reason),
  );

/** They go together, since the server drops all up to the one that is dismissed. @returns {Announcement | null} */
function accountMessages() {
  const known = unseenMessages().filter(({ kind }) => kind === "voided" || kind === "renamed");
  const last = known.at(-1);
  if (!last) return null;
  return {
    key: `messages ${known.map(({ id, at }) => [id, at])}`,
    kind: "messages",
    paragraphs: () => known.map((message) => (message.kind === "voided" ? voided(message) : renamed(message))),
    dismiss: () => dismissMessages(last.id),
  };
}

export const announcements = () => [ban, notice, accountMessages].flatMap((each) => each() ?? []);
