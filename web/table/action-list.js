// The numbered list of actions, each of which shows its position when pressed.
import { clock, plural } from "../shell/format.js";
import { fill, h } from "../ui/dom.js";

// A match has no move limit, so only the current page of actions and its two neighbours are in the DOM.
const PAGE_SIZE = 400;

/** How long an action took: short for the eye, and in words for a screen reader. @param {number} ms */
function timeTaken(ms) {
  const seconds = Math.round(ms / 1000);
  if (seconds >= 60) {
    const spoken = `${plural(Math.floor(seconds / 60), "minute")} ${plural(seconds % 60, "second")}`;
    return { short: clock(seconds * 1000), spoken };
  }
  const amount = ms < 9950 ? (ms / 1000).toFixed(1) : seconds;
  return { short: `${amount}s`, spoken: `${amount} seconds` };
}

/** @param {(ply: number) => void} show */
export function actionList(show) {
  const root = h("div", { class: "action-list", role: "group", "aria-label": "Actions" });
  /** @type {HTMLButtonElement[]} */
  let buttons = [];
  let start = 0;

  // Not scrollIntoView, which on a phone would scroll the board away too.
  function scrollToCurrent() {
    const current = buttons.find((button) => button.ariaCurrent);
    root.scrollTop = current ? current.offsetTop - root.clientHeight / 2 + 15 : 0;
  }
  new ResizeObserver(scrollToCurrent).observe(root);

  /** @type {(number | null)[]} */
  let times = [];

  /** @param {HTMLButtonElement} button @param {number} index */
  function showTime(button, index) {
    const ms = times[index];
    if (ms == null) return;
    const { short, spoken } = timeTaken(ms);
    button.dataset.took = short;
    button.ariaLabel = `${button.value}, ${spoken}`;
  }

  /** @param {(number | null)[]} actionMs Null where it is not known. */
  function setTimes(actionMs) {
    times = actionMs;
    buttons.forEach((button, index) => showTime(button, start + index));
  }

  /** @param {string[]} actions @param {number} ply */
  function update(actions, ply) {
    const from = Math.max(0, Math.floor(ply / PAGE_SIZE) - 1) * PAGE_SIZE;
    const wanted = actions.slice(from, from + 3 * PAGE_SIZE);
    if (from !== start || buttons.some((button, index) => button.value !== wanted[index])) {
      fill(root);
      buttons = [];
      start = from;
    }
    for (let index = from + buttons.length; index < from + wanted.length; index++) {
      if (index % 2 === 0) root.append(h("span", {}, index / 2 + 1));
      const value = actions[index];
      const button = h("button", { type: "button", value, onclick: () => show(index + 1) }, value);
      showTime(button, index);
      buttons.push(root.appendChild(button));
    }
    const current = buttons[ply - 1 - from];
    for (const button of buttons) {
      button.ariaCurrent = button === current ? "step" : null;
      // One stop for Tab, however long the list.
      button.tabIndex = button === (current ?? buttons[0]) ? 0 : -1;
    }
    if (root.contains(document.activeElement)) current?.focus({ preventScroll: true });
    requestAnimationFrame(scrollToCurrent);
  }
  return { root, update, setTimes };
}
