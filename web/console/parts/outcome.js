// The strip that tells what a change did. It stays until it is dismissed or the screen is left.
import { ApiError } from "../../net/api.js";
import { sentence } from "../../shell/format.js";
import { byId, fill, h } from "../../ui/dom.js";
import { iconButton } from "../../ui/icons.js";
import { focusHeading } from "./focus.js";

/** @import { Child } from "../../ui/dom.js" */

export const clearOutcome = () => fill(byId("outcome"));

/** @param {Child | Child[]} words @param {"" | "bad"} [kind] */
export function showOutcome(words, kind = "") {
  function dismiss() {
    clearOutcome();
    focusHeading(byId("main"));
  }
  const strip = h("div", { class: `strip ${kind}` }, h("p", {}, words), iconButton("close", "Dismiss", dismiss));
  fill(byId("outcome"), strip);
}

/** @param {unknown} error @param {boolean} [isChange] Whether the call may have changed something. */
export function problemText(error, isChange = false) {
  if (!(error instanceof ApiError)) {
    reportError(error);
    return "The console has failed. Reload the page.";
  }
  const advice = isChange ? "The change may or may not have been made. It is safe to send again." : "Try again.";
  if (error.code === "unreachable")
    return `The node cannot be reached: check your connection or port-forward. ${advice}`;
  if (error.code === "unavailable") return `The node or its store is unavailable. ${advice}`;
  return sentence(error.message);
}
