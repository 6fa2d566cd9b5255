// Keeps the second half of a double tap on a link from landing on the screen that the link leads to.

const DOUBLE_TAP_MS = 500;
const FINGER_PX = 24;

/** @param {MouseEvent} first */
export function dropSecondTap(first) {
  // A click with no count came from the keyboard.
  if (!first.detail || !(first.target instanceof Element) || !first.target.closest("a.button")) return;
  const over = new AbortController();
  /** @param {MouseEvent} next */
  function drop(next) {
    const distance = Math.hypot(next.clientX - first.clientX, next.clientY - first.clientY);
    if (next.timeStamp - first.timeStamp > DOUBLE_TAP_MS || distance > FINGER_PX) return over.abort();
    next.preventDefault();
    next.stopPropagation();
  }
  // The press is dropped too, or it would move the focus.
  addEventListener("mousedown", drop, { capture: true, signal: over.signal });
  addEventListener("click", drop, { capture: true, signal: over.signal });
}
