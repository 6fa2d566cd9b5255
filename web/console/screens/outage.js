// Voids the matches of a span of time. Only the span of a dry run can be voided.
import { plural } from "../../shell/format.js";
import { button, fill, h } from "../../ui/dom.js";
import { api } from "../api.js";
import { confirmChange } from "../parts/change.js";
import { matchCount } from "../parts/deeds.js";
import { choiceField, reasonField, textField } from "../parts/fields.js";
import { form } from "../parts/form.js";
import { card, facts, heading, soft, view } from "../parts/layout.js";
import { number } from "../parts/text.js";
import { dateText, offsetText, time, zoneText } from "../parts/time.js";
import { DRY_RUN, plannedMatches, undoneText, VOID_EFFECT } from "../parts/undo.js";
import { isAdmin } from "../session.js";
import { messageView } from "./failure.js";

/** @import { Span, Undone } from "../types.js" */

const TITLE = "Void a span of time";
const LAST_MS_OF_SECOND = 999;

/** @type {[string, string][]} */
const ENDINGS = [
  ["abandonment", "Abandonment, which is what an outage causes"],
  ["idle", "Idleness"],
  ["resignation", "Resignation"],
  ["goal", "Reaching the goal"],
  ["", "Anything"],
];

/** With its own offset, which a change of the clocks makes differ from today's. @param {number} at */
const moment = (at) => `${dateText(at)} ${offsetText(at)}`;

/** @param {Span} span @param {Undone} plan */
function confirmVoid(span, { count, players }) {
  const reason = reasonField();
  const how = span.ended_by ? `by ${span.ended_by}` : "in any way";
  confirmChange({
    title: `Void ${matchCount(count)}?`,
    subject: JSON.stringify(span),
    effects: [
      `This voids every match that ended ${how} from ${moment(span.from)} to ${moment(span.to)}. It affects ${plural(players, "player")}.`,
      VOID_EFFECT,
    ],
    isFinal: true,
    fields: [reason],
    label: `Void ${matchCount(count)}`,
    send: () => api.voidSpan(span, reason.value(), false).then(undoneText),
  });
}

/** @param {Span} span @param {Undone} plan */
const planDetails = (span, plan) => [
  facts(
    [
      ["From", time(span.from, moment)],
      ["To", time(span.to, moment)],
      ["Counted in ratings", number(plan.counted)],
      ["Players", number(plan.players)],
    ],
    "stack tight",
  ),
  plannedMatches(plan),
  h(
    "div",
    { class: "row" },
    button(`Void ${matchCount(plan.count)}…`, () => confirmVoid(span, plan), "danger"),
  ),
];

/** @type {import("../types.js").Screen} */
export async function outageScreen() {
  if (!isAdmin()) return messageView("For admins only", "Only an admin can void a span of time.");
  const attributes = { type: "datetime-local", step: 1, max: "9999-12-31T23:59:59" };
  const hint = `In ${zoneText()}.`;
  const from = textField(
    "From",
    { name: "from", ...attributes },
    { hint, check: (text) => (Date.parse(text) >= 0 ? null : "Give a year from 1970.") },
  );
  /** @param {string} text */
  const check = (text) => (Date.parse(text) >= Date.parse(from.value()) ? null : "The end is before the start.");
  const to = textField("To", { name: "to", ...attributes }, { hint, check });
  const endedBy = choiceField("Matches that ended by", "ended_by", ENDINGS, "abandonment");
  const [status, details] = [h("p", { role: "status" }), h("div", { class: "slot" })];
  let edits = 0;

  function reset() {
    edits++;
    fill(status, "Run it to see what would be voided. It changes nothing.");
    fill(details);
  }
  async function dryRun() {
    reset();
    const asked = edits;
    const [start, end] = [Date.parse(from.value()), Date.parse(to.value()) + LAST_MS_OF_SECOND];
    const ended_by = endedBy.value() || null;
    fill(status, "Looking through the histories…");
    try {
      // An end in the future would let the void take matches that the dry run never saw.
      const { now } = await api.overview();
      if (start > now)
        return void (asked === edits && fill(status, "That span has not begun yet. Check the time zone."));
      const span = { from: start, to: Math.min(end, now), ended_by };
      const plan = await api.voidSpan(span, DRY_RUN, true);
      if (asked !== edits) return;
      fill(
        status,
        h(
          "strong",
          {},
          plan.count ? `${matchCount(plan.count)} would be voided.` : "No match is left to void in that span.",
        ),
      );
      fill(details, plan.count > 0 && planDetails(span, plan));
    } catch (error) {
      reset();
      throw error;
    }
  }
  const { root } = form({
    fields: [from, to, endedBy],
    label: "Dry run",
    isChange: false,
    send: dryRun,
    draft: "outage",
  });
  root.addEventListener("input", reset);
  reset();
  return view(
    TITLE,
    heading(TITLE, "After an outage, take back the results that it decided."),
    h(
      "div",
      { class: "columns" },
      card("Span", soft("It goes by when a match ended, so let it run past the last countdown."), root),
      card("Dry run", status, details),
    ),
  );
}
