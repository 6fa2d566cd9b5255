// Asks a nudged player whether they are still there, on any screen. Only their own deliberate press answers.
import { every } from "../shell/emitter.js";
import { countdown } from "../shell/format.js";
import { notify } from "../shell/notification.js";
import { setUrgentTitle } from "../shell/page.js";
import { playUnasked } from "../shell/sound.js";
import { byId, h, HOLD_MS, setText } from "../ui/dom.js";
import { ownMatch, ownMatchChanged } from "./own-match.js";
import { session, sessionChanged } from "./session.js";

/** @import { LiveMatch } from "./live-match.js" */

const TITLE = "Still there?";
const CAUSE = "Your opponent is waiting.";
const WHY = "Answer or move, or you forfeit.";
/** The sound comes once more when this much time is left. */
const LAST_CALL_MS = 20_000;

/** Whether the finger or mouse button that is down went down on anything but a button that was ready for it. */
let isStrayPress = false;

/** Off for a moment whenever it comes into view. @param {() => void} pressed @param {AbortSignal} signal */
function answerButton(pressed, signal) {
  /** A key's click has no count. @param {MouseEvent} event */
  const onclick = ({ isTrusted, detail }) => isTrusted && !root.ariaDisabled && !(detail && isStrayPress) && pressed();
  const root = h("button", { type: "button", class: "button primary", onclick }, "I am here");
  let timer = 0;
  function hold() {
    root.ariaDisabled = "true";
    clearTimeout(timer);
    timer = setTimeout(() => (root.ariaDisabled = null), HOLD_MS);
  }
  hold();
  document.addEventListener("visibilitychange", hold, { signal });
  return root;
}

/** A modal dialog covers and disables all that is outside it. @param {Element} root @param {AbortSignal} signal */
function keepOnTop(root, signal) {
  function place() {
    const parent = [...document.querySelectorAll("dialog[open]")].at(-1) ?? byId("notices");
    if (root.parentElement !== parent) parent.append(root);
  }
  place();
  const observer = new MutationObserver(place);
  observer.observe(document.body, { childList: true });
  signal.addEventListener("abort", () => {
    observer.disconnect();
    root.remove();
    setUrgentTitle("");
  });
}

/** @param {LiveMatch} live @param {{endsAt: number}} nudge @param {AbortSignal} signal */
function showPrompt(live, nudge, signal) {
  const timer = h("span", { class: "numeric", role: "timer" });
  const text = h("p");
  const words = h("div", {}, h("h2", {}, `${TITLE} `, timer), text);
  const answer = answerButton(() => live.ask("here"), signal);
  const alert = h("p", { class: "sr-only", role: "alert" }, `${TITLE} ${CAUSE} ${WHY} Press I am here.`);
  let hasLastCall = nudge.endsAt - Date.now() > 2 * LAST_CALL_MS;

  function render() {
    const left = nudge.endsAt - Date.now();
    const isAnswered = live.asked === "here" || live.isWaiting;
    const sending = session.connection === "open" ? "Sending your answer…" : "Offline. Your answer waits to be sent.";
    setText(timer, countdown(left));
    setText(text, isAnswered ? sending : WHY);
    if (!hasLastCall || left > LAST_CALL_MS || isAnswered) return;
    hasLastCall = false;
    playUnasked("nudge");
  }
  render();
  every(250, render, signal);
  ownMatchChanged.on(render, signal);
  keepOnTop(h("section", { class: "still-there card", "aria-label": TITLE }, words, answer, alert), signal);
  setUrgentTitle(`● ${TITLE}`);
  playUnasked("nudge");
  notify(TITLE, `${CAUSE} ${WHY}`, `/match/${live.match.match}`, signal);
}

export function mountStillThere() {
  /** @type {{endsAt: number} | null} */
  let shown = null;
  let showing = new AbortController();

  function update() {
    const live = ownMatch?.match.match === session.match ? ownMatch : null;
    const nudge = live && live.match.version % 2 === live.seat ? live.wait.nudge : null;
    if (nudge === shown) return;
    shown = nudge;
    showing.abort();
    showing = new AbortController();
    if (live && nudge) showPrompt(live, nudge, showing.signal);
  }
  for (const emitter of [ownMatchChanged, sessionChanged]) emitter.on(update);

  // A tap that began before the prompt appeared can still end on it.
  const onPointerDown = (/** @type {Event} */ { target }) =>
    (isStrayPress = !(target instanceof Element && target.matches(".still-there button:not([aria-disabled])")));
  addEventListener("pointerdown", onPointerDown, true);
  // A screen reader's click may come with no pointer at all.
  for (const end of ["click", "pointercancel"]) addEventListener(end, () => (isStrayPress = false));
}
