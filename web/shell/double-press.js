// Drops the second press of a double click or tap when the first has put another control in its place.

/** For browsers that do not count taps. */
export const DOUBLE_PRESS_MS = 400;
const REACH_PX = { mouse: 4, touch: 30 };

/** What a press on this element would do. @param {EventTarget | null} target */
function meaningOf(target) {
  const control = target instanceof Element ? target.closest("a, button, .board") : null;
  if (!control) return null;
  return { control, label: control.matches(".board") ? "board" : (control.ariaLabel ?? control.textContent) };
}

export function guardDoublePresses() {
  /** @type {{event: MouseEvent, control: Element, label: string | null, box: DOMRect} | null} */
  let first = null;
  let reach = REACH_PX.mouse;

  /** @param {MouseEvent} event @param {ReturnType<typeof meaningOf>} meaning */
  function isStray(event, meaning) {
    if (!first) return false;
    const isQuick = event.detail > 1 || event.timeStamp - first.event.timeStamp < DOUBLE_PRESS_MS;
    const distance = Math.hypot(event.clientX - first.event.clientX, event.clientY - first.event.clientY);
    if (!isQuick || distance > reach) return false;
    const { left, right, top, bottom } = first.box;
    const isOnFirst =
      event.clientX >= left && event.clientX <= right && event.clientY >= top && event.clientY <= bottom;
    // The same label in a dialog is a confirmation, not a repeat.
    const isRepeat =
      meaning?.label === first.label && meaning.control.closest("dialog") === first.control.closest("dialog");
    return isOnFirst && !isRepeat;
  }

  /** @param {MouseEvent} event */
  function onClick(event) {
    const meaning = meaningOf(event.target);
    // A key's click has no count.
    if (!event.detail) return;
    if (isStray(event, meaning)) {
      event.preventDefault();
      event.stopImmediatePropagation();
    } else first = meaning && { event, ...meaning, box: meaning.control.getBoundingClientRect() };
  }
  const onPointerDown = (/** @type {PointerEvent} */ { pointerType }) =>
    (reach = pointerType === "mouse" ? REACH_PX.mouse : REACH_PX.touch);
  addEventListener("pointerdown", onPointerDown, true);
  addEventListener("click", onClick, true);
}
