// A form that is sent once at a time, and keeps what was typed when it fails. Unlike the game's, it has optional
// fields and choices.
import { ApiError } from "../../net/api.js";
import { sentence } from "../../shell/format.js";
import { h } from "../../ui/dom.js";
import { keepDraft } from "./drafts.js";
import { problemText, showOutcome } from "./outcome.js";

/** @import { Field } from "./fields.js" */

/**
 * @param {object} options
 * @param {Field[]} options.fields
 * @param {string} options.label
 * @param {() => Promise<unknown>} options.send
 * @param {string} [options.draft] The key under which what was typed is kept.
 * @param {boolean} [options.isChange]
 * @param {string} [options.kind]
 * @param {HTMLElement} [options.cancel]
 */
export function form({ fields, label, send, draft, isChange = true, kind = "primary", cancel }) {
  const problem = h("p", { class: "error", role: "alert" });
  const submit = h("button", { class: `button ${kind}` }, label);

  /** @param {unknown} error */
  function showFailure(error) {
    const refusal = error instanceof ApiError ? error : null;
    if (refusal?.code === "sign_in_required") return;
    const text = problemText(error, isChange);
    if (!root.isConnected) return void (isChange && showOutcome(`${label}: ${text}`, "bad"));
    const invalid = refusal && fields.find(({ codes }) => codes.includes(refusal.code));
    if (invalid) return invalid.setError(sentence(refusal.message));
    problem.textContent = text;
    problem.scrollIntoView({ block: "nearest" });
  }

  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    if (submit.ariaDisabled) return;
    problem.textContent = "";
    for (const each of fields) each.setError(null);
    const invalid = fields.find((each) => !each.root.hidden && each.problem());
    if (invalid) return invalid.setError(invalid.problem());
    submit.ariaDisabled = "true";
    try {
      await send();
    } catch (error) {
      showFailure(error);
    } finally {
      submit.ariaDisabled = null;
    }
  }

  const rows = fields.map((each) => each.root);
  const buttons = h("div", { class: cancel ? "row end" : "row" }, cancel, submit);
  const root = h("form", { class: "stack", method: "post", novalidate: true, onsubmit }, rows, buttons, problem);
  return { root, dropDraft: draft ? keepDraft(root, draft) : () => {} };
}
