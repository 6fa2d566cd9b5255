// The form with which a player reports another to the moderators.
import { accountApi } from "../net/account-api.js";
import { ApiError } from "../net/api.js";
import { openDialog } from "../shell/dialog.js";
import { form } from "../shell/form.js";
import { duration, nameOf, plural } from "../shell/format.js";
import { toast } from "../shell/page.js";
import { button, h, setText } from "../ui/dom.js";
import { followCookie } from "./follow-cookie.js";

/** @import { ReportReason } from "../net/protocol.js" */
/** @typedef {{reason: ReportReason | null, text: string}} Draft */

/** In Unicode characters, which `maxlength` does not count. A test compares it with the server's. */
const MAX_TEXT = 500;

/** @type {Record<ReportReason, [string, string]>} */
const REASONS = {
  cheating: ["Cheating", "help from a program"],
  stalling: ["Stalling", "wasting time on purpose"],
  boosting: ["Boosting", "winning or losing by arrangement"],
  name: ["Name", "offensive or misleading"],
  other: ["Something else", ""],
};

/** By reporter and player, so that neither Escape nor a match that starts loses what was typed. @type {Map<string, Draft>} */
const drafts = new Map();

/** @param {Draft} draft */
function reasonChoice(draft) {
  const problem = h("p", { class: "error field-note", role: "alert" });
  const options = /** @type {ReportReason[]} */ (Object.keys(REASONS)).map((reason) => {
    function onchange() {
      draft.reason = reason;
      setText(problem, "");
    }
    const [label, note] = REASONS[reason];
    const input = h("input", { type: "radio", name: "reason", checked: reason === draft.reason, onchange });
    return h("label", {}, input, h("span", {}, label, note && h("span", { class: "fine" }, `: ${note}`)));
  });
  return {
    root: h("fieldset", { class: "reasons" }, h("legend", {}, "Reason"), options, problem),
    complain() {
      setText(problem, "Choose a reason first.");
      options[0].focus();
    },
  };
}

/** @param {Draft} draft */
function textField(draft) {
  const note = h("p", { id: "report-count", class: "field-note numeric" });
  const input = h("textarea", { id: "report-text", rows: 3, dir: "auto", "aria-describedby": note.id, oninput });
  function oninput() {
    draft.text = input.value;
    const length = [...draft.text.trim()].length;
    const over = length - MAX_TEXT;
    input.ariaInvalid = over > 0 ? "true" : null;
    note.classList.toggle("error", over > 0);
    setText(note, `${length} of ${MAX_TEXT}${over > 0 ? `: ${plural(over, "character")} too many` : ""}`);
  }
  input.value = draft.text;
  oninput();
  return {
    root: h("div", { class: "field" }, h("label", { for: input.id }, "Details (optional)"), input, note),
    input,
  };
}

/** For `catch`: the day's limit says when it ends. @param {unknown} error @returns {never} */
function addWait(error) {
  if (error instanceof ApiError && error.code === "rate_limited")
    error.message += ` Try again in ${duration(error.retryInMs)}.`;
  throw error;
}

/**
 * @param {string} me @param {import("./player-actions.js").Other} player @param {string | null} match
 * @param {AbortSignal} signal
 */
export function showReportForm(me, player, match, signal) {
  const key = `${me} ${player.id}`;
  const draft = drafts.get(key) ?? { reason: null, text: "" };
  drafts.set(key, draft);
  const [reasons, details] = [reasonChoice(draft), textField(draft)];

  async function send() {
    if (!draft.reason) return reasons.complain();
    if (details.input.ariaInvalid) return details.input.focus();
    const report = { player: player.name, match, reason: draft.reason, text: draft.text.trim() || null };
    try {
      await accountApi.report(me, report).catch(followCookie).catch(addWait);
    } catch (error) {
      if (!dialog.open) toast("Your report may not have been sent. Press Report to see it again.");
      throw error;
    }
    drafts.delete(key);
    dialog.close();
    toast("Thank you. Your report is with the moderators.");
  }
  const unanswered = "No answer came. Press Send report again: it cannot be filed twice.";
  const body = form([], "Send report", send, { unanswered, cancel: button("Cancel", () => dialog.close()) });
  body.prepend(reasons.root, details.root);
  const about = `Only the moderators see it.${match ? " This match goes with it." : ""}`;
  const dialog = openDialog(`Report ${nameOf(player)}`, [h("p", { class: "soft" }, about), body], signal);
}
