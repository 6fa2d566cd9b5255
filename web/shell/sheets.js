// Loads the style sheets that only some screens need.
import { h } from "../ui/dom.js";

/** @type {Map<string, Promise<unknown>>} */
const sheets = new Map();

/** A sheet that failed is fetched again by the next screen that needs it. @param {string} name */
export function loadSheet(name) {
  if (sheets.has(name)) return sheets.get(name);
  const link = h("link", { rel: "stylesheet", href: new URL(`../styles/${name}.css`, import.meta.url).href });
  const loading = new Promise((resolve, reject) => {
    link.onload = resolve;
    link.onerror = () => {
      sheets.delete(name);
      link.remove();
      reject(new Error(`${name}.css did not load.`));
    };
  });
  sheets.set(name, loading);
  document.head.append(link);
  return loading;
}
