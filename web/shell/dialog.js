// Modal dialogs, on the browser's own element, which traps the focus and closes on Escape.
import { button, h } from "../ui/dom.js";
import { toast } from "./page.js";

/** @import { Child } from "../ui/dom.js" */

/** It closes when `signal` aborts. @param {string} title @param {Child[]} content @param {AbortSignal} [signal] */
export function openDialog(title, content, signal) {
  const dialog = h("dialog", { class: "card", "aria-label": title }, h("h2", {}, title), content);
  document.body.append(dialog);
  dialog.showModal();
  signal?.addEventListener("abort", () => dialog.close());
  dialog.addEventListener("close", () => dialog.remove());
  return dialog;
}

/**
 * Resolves to whether the player agreed. The safe answer has the focus.
 * @param {{title: string, body: Child, no: string, yes?: string, signal?: AbortSignal}} options
 * @returns {Promise<boolean>}
 */
export function showDialog({ title, body, no, yes, signal }) {
  if (signal?.aborted) return Promise.resolve(false);
  const noButton = button(no, () => dialog.close());
  const yesButton = yes ? button(yes, () => dialog.close("yes"), "danger") : null;
  const content = [h("div", { class: "soft" }, body), h("div", { class: "row end" }, noButton, yesButton)];
  const dialog = openDialog(title, content, signal);
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes")));
}

/** Copies text, or shows it selected where there is no clipboard (plain HTTP). @param {string} what @param {string} text */
export async function copy(what, text) {
  try {
    await navigator.clipboard.writeText(text);
    toast(`${what} copied.`);
  } catch {
    const box = h("textarea", { readonly: true, rows: 4, "aria-label": what }, text);
    showDialog({ title: `Copy the ${what.toLowerCase()}`, body: box, no: "Done" });
    box.select();
  }
}
