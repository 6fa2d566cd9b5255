// Hands a file to the browser's downloads.
import { h } from "../ui/dom.js";

/** Safari reads the file only once its question has been answered. */
const KEPT_MS = 60_000;

/** @param {string} name @param {Blob} content */
export function saveFile(name, content) {
  const href = URL.createObjectURL(content);
  // Outside the document, so that the router does not follow it.
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_MS);
}
