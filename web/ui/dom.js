// Builds elements. Strings always become text nodes, so nothing a user typed can become markup.

/** @typedef {Node | string | number | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: never) => unknown)>} Attributes */

/** Replaces an element's children, leaving out the absent ones. @param {Element} element @param {(Child | Child[])[]} children */
export function fill(element, ...children) {
  const present = children.flat().filter((child) => child !== false && child != null);
  element.replaceChildren(...present.map((child) => (child instanceof Node ? child : String(child))));
}

/** @template {Element} E @param {E} element @param {Attributes} attributes @param {(Child | Child[])[]} children */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), /** @type {EventListener} */ (value));
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : String(value));
  }
  fill(element, ...children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} [attributes] @param {(Child | Child[])[]} children
 */
export const h = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} [attributes] @param {(Child | Child[])[]} children
 */
export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Leaves equal text alone, so that a live region does not repeat itself. @param {Element} element @param {string} text */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** @param {Child | Child[]} label @param {() => unknown} onclick @param {string} [kind] */
export const button = (label, onclick, kind = "") =>
  h("button", { type: "button", class: `button ${kind}`, onclick }, label);

/** @param {Child | Child[]} label @param {string} href @param {string} [kind] */
export const linkButton = (label, href, kind = "") => h("a", { class: `button ${kind}`, href }, label);

/**
 * A function that rebuilds an element's children only when its key changes, so focus and presses survive updates.
 * @param {Element} element @returns {(key: unknown, children: () => (Child | Child[])[]) => void}
 */
export function keyedFill(element) {
  /** @type {string | undefined} */
  let shown;
  return (key, children) => {
    const next = JSON.stringify([key]);
    if (next === shown) return;
    shown = next;
    const focused = element.contains(document.activeElement);
    fill(element, ...children());
    if (focused) /** @type {HTMLElement | null} */ (element.querySelector("button, a"))?.focus();
  };
}

/** Long enough to see that something has changed. */
export const HOLD_MS = 450;

/** For controls that have just appeared or moved by themselves: a press that was on its way misses them. @param {Element} element */
export const holdPresses = (element) => void element.animate({ pointerEvents: ["none", "none"] }, HOLD_MS);

/** An element that index.html is known to hold. @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
