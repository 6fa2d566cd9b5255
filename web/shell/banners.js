// Shows the staff's announcements under the header. Beside a board they lie over the header, and move nothing.
import { announcements, DISMISSED_NOTICE_KEY } from "../online/announcements.js";
import { dismissResult, markResultSeen, unseenResult, unseenResultChanged } from "../online/results.js";
import { noticeChanged, noticeText } from "../online/service-notice.js";
import { BAN_KEY, onRefresh, session, sessionChanged } from "../online/session.js";
import { button, byId, h, holdPresses } from "../ui/dom.js";
import { iconButton } from "../ui/icons.js";
import { openDialog } from "./dialog.js";
import { announce } from "./page.js";
import { screenChanged } from "./router.js";
import { deviceStorage, onDeviceChange } from "./storage.js";

/** @import { Announcement } from "../online/announcements.js" */

const DISMISS_LABELS = {
  ban: "Dismiss the ban's notice",
  notice: "Dismiss the notice",
  messages: "Dismiss the message",
};

/** In characters. A phone shows only the start of a longer notice. */
const LONG_NOTICE = 200;

const root = h("aside", { id: "banners", "aria-label": "Announcements" });
/** @type {Map<string, HTMLElement>} */
const shown = new Map();
/** Aborts when the dialog's words are out of date. */
let reading = new AbortController();

function readAll() {
  reading = new AbortController();
  const words = announcements().flatMap(({ paragraphs }) => paragraphs());
  const close = button("Close", () => dialog.close());
  const content = [h("div", { class: "announced stack" }, words), h("div", { class: "row end" }, close)];
  const dialog = openDialog("From the staff", content, reading.signal);
}

/** @param {Announcement} announcement */
function banner({ kind, paragraphs, dismiss }) {
  const words = h("div", { class: "announced" }, paragraphs());
  announce([...words.children].map(({ textContent }) => textContent).join(" "));
  const onDismiss = () => {
    dismiss();
    update();
  };
  const read = h("button", { type: "button", class: "read", "aria-label": "Read in full", onclick: readAll }, "Read");
  const isLong = kind === "notice" && words.textContent.length > LONG_NOTICE;
  return h(
    "div",
    { class: `banner ${kind}${isLong ? " long" : ""}` },
    words,
    read,
    iconButton("close", DISMISS_LABELS[kind], onDismiss),
  );
}

function update() {
  const current = announcements();
  const keys = current.map(({ key }) => key);
  if (keys.length === shown.size && keys.every((key) => shown.has(key))) return;
  const main = byId("main");
  const [top, hadFocus] = [main.offsetTop, root.contains(document.activeElement)];
  for (const [key, element] of shown) {
    if (keys.includes(key)) continue;
    element.remove();
    shown.delete(key);
    reading.abort();
  }
  // Those that stay are not moved, so they keep the focus.
  current.forEach((announcement, index) => {
    if (shown.has(announcement.key)) return;
    shown.set(announcement.key, root.insertBefore(banner(announcement), root.children[index] ?? null));
  });
  if (hadFocus && !root.contains(document.activeElement)) main.focus({ preventScroll: true });
  // A press that was on its way must not land on what has just taken its target's place.
  (main.offsetTop === top ? [byId("header")] : [byId("notices"), main]).forEach(holdPresses);
  holdPresses(root);
}

/** Its strip would go on calling a voided match won or lost. */
function dropVoidedResult() {
  const id = unseenResult?.match;
  if (!id || !session.messages.some((message) => message.kind === "voided" && message.matches.includes(id))) return;
  markResultSeen();
  dismissResult();
}

export function mountBanners() {
  byId("header").after(root);
  let hadNotice = Boolean(noticeText);
  noticeChanged.on(() => {
    if (hadNotice && !noticeText) deviceStorage.set(DISMISSED_NOTICE_KEY, null);
    hadNotice = Boolean(noticeText);
    update();
  });
  sessionChanged.on(update);
  screenChanged.on(() => {
    reading.abort();
    update();
  });
  for (const key of [BAN_KEY, DISMISSED_NOTICE_KEY]) onDeviceChange(key, update);
  unseenResultChanged.on(dropVoidedResult);
  const onAnswer = () => {
    dropVoidedResult();
    update();
  };
  onRefresh([], onAnswer);
  onAnswer();
}
