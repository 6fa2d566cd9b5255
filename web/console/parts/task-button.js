// A button whose work takes a while. It ignores presses meanwhile, and keeps the focus.
import { ApiError } from "../../net/api.js";
import { button } from "../../ui/dom.js";
import { clearOutcome, problemText, showOutcome } from "./outcome.js";

/** @param {string} label @param {() => Promise<unknown>} task @param {string} [kind] */
export function taskButton(label, task, kind) {
  async function run() {
    if (element.ariaDisabled) return;
    element.ariaDisabled = "true";
    clearOutcome();
    try {
      await task();
    } catch (error) {
      const isSignedOut = error instanceof ApiError && error.status === 401;
      if (element.isConnected && !isSignedOut) showOutcome(problemText(error), "bad");
    } finally {
      element.ariaDisabled = null;
    }
  }
  const element = button(label, run, kind);
  return element;
}
