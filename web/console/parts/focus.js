// Where the focus goes when content is replaced.
import { fill } from "../../ui/dom.js";

/** @import { Child } from "../../ui/dom.js" */

const CONTROLS = "a, button, input, summary, h1, h2";

/** @param {HTMLElement} root */
export function focusHeading(root) {
  /** @type {HTMLElement} */
  const target = root.querySelector("[autofocus]") ?? root.querySelector("h1, h2") ?? root;
  if (!target.matches("input")) target.tabIndex = -1;
  target.focus({ preventScroll: true });
}

/** @param {Element} control */
const identity = (control) =>
  control.getAttribute("data-key") ??
  [control.localName, control.getAttribute("href"), control.getAttribute("name"), control.textContent].join();

/** Replaces the children. The focus goes to the control that stands for the one that had it, or to the heading. @param {HTMLElement} root @param {(Child | Child[])[]} children */
export function redraw(root, ...children) {
  const focused = document.activeElement;
  const hadFocus = focused && focused !== root && root.contains(focused);
  fill(root, ...children);
  if (!hadFocus) return;
  const twin = [...root.querySelectorAll(CONTROLS)].find((control) => identity(control) === identity(focused));
  if (twin instanceof HTMLElement) twin.focus({ preventScroll: true });
  if (!root.contains(document.activeElement)) focusHeading(root);
}
