// Forms with labelled fields, whose errors appear beside the field that they are about.
import { ApiError } from "../net/api.js";
import { backoff, isBusy } from "../net/retry.js";
import { h } from "../ui/dom.js";
import { failureText, sentence } from "./format.js";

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

/**
 * @param {ReturnType<typeof field>[]} fields @param {string} label @param {() => Promise<unknown>} send
 * @param {{kind?: string, unanswered?: string, cancel?: HTMLElement}} [options]
 *   `unanswered` says what to do when it may have been stored.
 */
export function form(fields, label, send, { kind = "primary", unanswered, cancel } = {}) {
  const problem = h("p", { class: "error", role: "alert" });
  const submit = h("button", { class: `button ${kind}` }, label);
  let refusals = 0;
  /** Runs while the button is held after a refusal. */
  let holdTimer = 0;

  function release() {
    clearTimeout(holdTimer);
    holdTimer = 0;
    submit.ariaDisabled = null;
  }

  /** A form is never sent again by itself, since it may have been stored. @param {ApiError} error */
  function showFailure(error) {
    const invalid = fields.find(({ codes }) => codes.includes(error.code));
    if (invalid) return invalid.setError(sentence(error.message));
    problem.classList.toggle("calm", isBusy(error));
    problem.textContent = (error.code === "unreachable" && unanswered) || failureText(error);
    if (cancel) problem.scrollIntoView({ block: "nearest" });
    if (isBusy(error)) holdTimer = setTimeout(release, backoff(refusals++, error.retryInMs));
  }

  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    if (submit.ariaDisabled) return;
    problem.textContent = "";
    for (const each of fields) each.setError(null);
    const empty = fields.find(({ input }) => !input.value);
    if (empty) return empty.setError("Fill this in first.");
    submit.ariaDisabled = submit.ariaBusy = "true";
    try {
      await send();
      refusals = 0;
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      showFailure(error);
    } finally {
      submit.ariaBusy = null;
      if (!holdTimer) release();
    }
  }
  // The wait may concern only the name that was typed.
  const oninput = () => holdTimer && release();
  const rows = fields.map(({ root }) => root);
  const buttons = cancel ? h("div", { class: "row end" }, cancel, submit) : submit;
  // The problem comes last, so that the button stays where it was pressed.
  return h("form", { class: "stack", method: "post", novalidate: true, onsubmit, oninput }, rows, buttons, problem);
}
