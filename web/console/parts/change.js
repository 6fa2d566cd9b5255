// The dialog in which a change is explained, given its reason and confirmed.
import { openDialog } from "../../shell/dialog.js";
import { button, h } from "../../ui/dom.js";
import { refresh, screenSignal } from "../router.js";
import { session } from "../session.js";
import { form } from "./form.js";
import { showOutcome } from "./outcome.js";

/** @import { Child } from "../../ui/dom.js" */
/** @import { Field } from "./fields.js" */

/**
 * @param {object} change
 * @param {string} change.title
 * @param {string} change.subject Tells this dialog's draft from those about other players and matches.
 * @param {(string | Child[] | false)[]} change.effects What will happen, a paragraph each.
 * @param {boolean} [change.isFinal]
 * @param {Field[]} change.fields
 * @param {string} change.label
 * @param {() => Promise<string | Child[]>} change.send Resolves to what was done, in words.
 */
export function confirmChange({ title, subject, effects, isFinal = false, fields, label, send }) {
  const signal = screenSignal();
  let isInDoubt = false;
  async function carryOut() {
    // Closing would look like calling it off.
    cancel.disabled = isInDoubt = true;
    const outcome = await send().finally(() => (cancel.disabled = false));
    isInDoubt = false;
    dropDraft();
    dialog.close();
    if (!signal.aborted) await refresh();
    if (session.actor) showOutcome(outcome);
  }
  const cancel = button("Cancel", () => dialog.close());
  const kind = isFinal ? "danger" : "primary";
  const { root, dropDraft } = form({ fields, label, kind, cancel, send: carryOut, draft: `${title} ${subject}` });
  const paragraphs = effects.map((effect) => effect && h("p", {}, effect));
  const warning = isFinal && h("p", {}, h("strong", { class: "loss" }, "This cannot be undone."));
  const dialog = openDialog(
    title,
    [h("div", { id: "effects", class: "stack tight" }, paragraphs, warning), root],
    signal,
  );
  // The browser focuses a first choice even if another is chosen.
  if (fields[0].root.matches("fieldset"))
    [...fields[0].root.querySelectorAll("input")].find(({ checked }) => checked)?.focus();
  dialog.setAttribute("aria-describedby", "effects");
  dialog.addEventListener("cancel", (event) => cancel.disabled && event.preventDefault());
  // A change that failed may have been made all the same, or by somebody else.
  dialog.addEventListener("close", () => isInDoubt && !signal.aborted && refresh());
  // A held Enter would go on from the opener into a dialog that a draft has filled in.
  dialog.addEventListener("keydown", (event) => event.key === "Enter" && event.repeat && event.preventDefault());
  return root;
}
