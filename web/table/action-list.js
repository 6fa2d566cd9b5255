// The numbered list of actions, each of which shows its position when pressed.
import { fill, h } from "../ui/dom.js";

// A match has no move limit, so only the current page of actions and its two neighbours are in the DOM.
const PAGE_SIZE = 400;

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
      buttons.push(root.appendChild(h("button", { type: "button", value, onclick: () => show(index + 1) }, value)));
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
  return { root, update };
}
