// Forms with labelled fields, whose errors appear beside the field that they are about.
import { ApiError } from "../net/api.js";
import { h } from "../ui/dom.js";
import { sentence } from "./format.js";

/** @import { ErrorCode } from "../net/api.js" */
/** @import { Attributes } from "../ui/dom.js" */

let fieldCount = 0;

/**
 * @param {string} label @param {Attributes} attributes
 * @param {{hint?: string, codes?: ErrorCode[]}} [about] `codes` are the server's refusals that concern this field.
 */
export function field(label, attributes, { hint, codes = [] } = {}) {
  const id = `field-${++fieldCount}`;
  const input = h("input", { id, required: true, "aria-describedby": `${id}-note`, ...attributes });
  const note = h("p", { id: `${id}-note`, class: "field-note", "aria-live": "polite" }, hint);
  /** @param {string | null} error */
  function setError(error) {
    input.ariaInvalid = error ? "true" : null;
    note.classList.toggle("error", Boolean(error));
    note.textContent = error ?? hint ?? "";
    if (error) input.focus();
  }
  input.addEventListener("input", () => input.ariaInvalid && setError(null));
  return { root: h("div", { class: "field" }, h("label", { for: id }, label), input, note), input, setError, codes };
}

/** @param {string} label @param {string} name */
export const newPasswordField = (label, name) =>
  field(
    label,
    { name, type: "password", autocomplete: "new-password", minlength: 8 },
    { hint: "At least 8 characters.", codes: ["invalid_password"] },
  );

/** @param {string} label */
export const passwordField = (label) =>
  field(
    label,
    { name: "password", type: "password", autocomplete: "current-password" },
    { codes: ["bad_credentials"] },
  );

/** @param {ReturnType<typeof field>[]} fields @param {string} label @param {() => Promise<unknown>} send @param {string} [kind] */
export function form(fields, label, send, kind = "primary") {
  const problem = h("p", { class: "error", role: "alert" });
  const submit = h("button", { class: `button ${kind}` }, label);

  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    if (submit.ariaDisabled) return;
    problem.textContent = "";
    for (const each of fields) each.setError(null);
    const empty = fields.find(({ input }) => !input.value);
    if (empty) return empty.setError("Fill this in first.");
    submit.ariaDisabled = "true";
    try {
      await send();
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      const invalid = fields.find(({ codes }) => codes.includes(error.code));
      if (invalid) invalid.setError(sentence(error.message));
      else problem.textContent = sentence(error.message);
    } finally {
      submit.ariaDisabled = null;
    }
  }
  const rows = fields.map(({ root }) => root);
  return h("form", { class: "stack", method: "post", novalidate: true, onsubmit }, rows, problem, submit);
}
