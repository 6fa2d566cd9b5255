// The inputs of the console's forms.
import { field } from "../../shell/form.js";
import { h } from "../../ui/dom.js";

/** @import { ErrorCode } from "../../net/api.js" */
/** @import { Attributes, Child } from "../../ui/dom.js" */

/**
 * @typedef {object} Field
 * @property {HTMLElement} root
 * @property {() => string} value
 * @property {() => string | null} problem What keeps the form from being sent.
 * @property {(error: string | null) => void} setError
 * @property {ErrorCode[]} codes The server's refusals that concern this field.
 */

export const MAX_TEXT = 500;

/**
 * @param {string} label @param {Attributes} attributes
 * @param {{hint?: string, codes?: ErrorCode[], check?: (value: string) => string | null}} [options]
 * @returns {Field}
 */
export function textField(label, attributes, { check, ...about } = {}) {
  const { root, input, setError, codes } = field(label, { autocomplete: "off", ...attributes }, about);
  const value = () => (input.type === "password" ? input.value : input.value.trim());
  function problem() {
    if (!value()) return input.required ? "Fill this in first." : null;
    return check?.(value()) ?? null;
  }
  return { root, value, problem, setError, codes };
}

/** Refused rather than cut, so that a pasted text does not silently lose its end. @param {string} text */
export function checkLength(text) {
  const { length } = [...text];
  return length > MAX_TEXT ? `This has ${length} characters, and ${MAX_TEXT} is the most.` : null;
}

/** @param {{hint?: string, isOptional?: boolean}} [options] `hint` says who will read it. */
export const reasonField = ({ hint = "For the audit log. No player sees it.", isOptional = false } = {}) =>
  textField(
    isOptional ? "Reason (optional)" : "Reason",
    { name: "reason", required: !isOptional, dir: "auto" },
    { hint, check: checkLength },
  );

/** For the gravest changes. It has no name, so no draft fills it in. @param {string} phrase */
export const phraseField = (phrase) =>
  textField(
    `Type “${phrase}” to confirm`,
    { autocapitalize: "none" },
    { check: (value) => (value.toLowerCase() === phrase ? null : `Type exactly: ${phrase}`) },
  );

/** @param {string} legend @param {string} name @param {[string, Child | Child[]][]} options @param {string} [chosen] @returns {Field} */
export function choiceField(legend, name, options, chosen) {
  const inputs = options.map(([value]) => h("input", { type: "radio", name, value, checked: value === chosen }));
  const labels = options.map(([, label], index) => h("label", {}, inputs[index], h("span", {}, label)));
  const note = h("p", { class: "field-note error", "aria-live": "polite" });
  /** @param {string | null} error */
  function setError(error) {
    note.textContent = error;
    if (error) inputs[0].focus();
  }
  const picked = () => inputs.find(({ checked }) => checked);
  return {
    root: h("fieldset", { class: "choices", onchange: () => setError(null) }, h("legend", {}, legend), labels, note),
    value: () => picked()?.value ?? "",
    problem: () => (picked() ? null : "Choose one first."),
    setError,
    codes: [],
  };
}
