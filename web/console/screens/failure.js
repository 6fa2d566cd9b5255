// What stands in for a screen that cannot be shown.
import { ApiError } from "../../net/api.js";
import { button, h, linkButton } from "../../ui/dom.js";
import { soft } from "../parts/layout.js";
import { problemText } from "../parts/outcome.js";
import { askForToken, session } from "../session.js";

/** @import { Child } from "../../ui/dom.js" */
/** @import { View } from "../types.js" */

/** @param {string} title @param {string} text @param {Child[]} [controls] @returns {View} */
export function messageView(title, text, controls = [linkButton("Go to the overview", "/console")]) {
  const card = h(
    "div",
    { class: "card centred" },
    h("h1", {}, title),
    soft(text),
    h("div", { class: "row" }, controls),
  );
  return { title, root: h("div", { class: "page narrow" }, card) };
}

/** @param {unknown} error @param {() => void} retry */
export function failureView(error, retry) {
  const code = error instanceof ApiError && error.code;
  if (code === "not_found")
    return messageView("Not found", `${problemText(error)} The search also finds former names.`);
  const isStoreAway = code === "unavailable";
  const wayIn = session.actor?.id ? button("Use ops.token", askForToken) : linkButton("Go to the overview", "/console");
  return messageView("Cannot show this page", problemText(error), [
    button("Try again", retry, "primary"),
    isStoreAway && wayIn,
  ]);
}
