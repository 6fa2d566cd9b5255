// A match's events as a list, in which long runs of actions are folded so that the rest stands out.
import { plural } from "../../shell/format.js";
import { h } from "../../ui/dom.js";
import { badge } from "../parts/layout.js";
import { code, words } from "../parts/text.js";
import { clockText, elapsed, time } from "../parts/time.js";
import { becauseOf, isFault } from "./causes.js";

/** @import { Child } from "../../ui/dom.js" */
/** @import { MatchEvent } from "../types.js" */
/** @import { NameOf } from "./story.js" */

/** The last actions before an event are the ones that a dispute is about. */
const KEPT_IN_SIGHT = 2;
const FOLD_FROM = 6;

/** @type {Record<string, string>} */
const ADOPTIONS = {
  drain: "in an orderly handover",
  node_died: "because its last node died",
  reloaded: "by loading it again after an error",
};
/** @type {Record<string, string>} */
const GAPS = {
  lost: "Events and times are missing here: a node died before storing them, or was too old to keep them.",
  too_many_events: "Events are left out here, because there were too many to keep.",
  too_many_actions: "The times of the actions from here on were not kept, because there were too many.",
};

/** @param {string} [node] */
const on = (node) => node && words` on node ${code(node)}`;

/** @type {Record<string, (event: MatchEvent, name: Child) => string | Child[]>} */
const LINES = {
  seated: ({ node }, name) => words`${name} was seated${node && words`, in a match run by node ${code(node)}`}.`,
  acted: ({ version, action = "", took_ms }, name) =>
    words`${version}. ${name} played ${code(action)}${took_ms != null && ` in ${elapsed(took_ms)}`}`,
  left: ({ node, cause }, name) => words`${name} left${node && words` node ${code(node)}`}, ${becauseOf(cause)}.`,
  returned: ({ node }, name) => words`${name} came back${on(node)}.`,
  nudged: (_, name) => words`${name} was asked whether they are still there.`,
  answered: (_, name) => words`${name} answered that they are there.`,
  held: (_, name) => words`The countdown of ${name} was held, because many players vanished at once.`,
  released: (_, name) => words`The hold ended, and the countdown of ${name} started afresh.`,
  countdowns_restarted: () => "The countdowns started again after a fault.",
  countdowns_paused: () => "The countdowns stood still while the store stalled.",
  adopted: ({ node = "", from, cause = "" }) =>
    words`Node ${code(node)} took the match over${from && words` from ${code(from)}`}, ${ADOPTIONS[cause] ?? cause}.`,
  ended: ({ cause, detail, uncounted, node }, name) =>
    words`The match ended${on(node)}: ${name} lost by ${detail === "operator" ? "the staff's decision" : cause === "idle" ? "idleness" : cause}${uncounted && ", uncounted"}.`,
  voided: () => "The result was voided.",
  gap: ({ cause = "" }) => GAPS[cause] ?? "Something is missing here.",
};

/** @param {MatchEvent} event @param {NameOf} name */
function row(event, name) {
  const { kind, seat, at, time_lost } = event;
  const line = LINES[kind]?.(event, seat === undefined ? null : name(seat)) ?? kind;
  const mark = isFault(event) ? "Service" : kind === "gap" && "Gap";
  return h(
    "li",
    { class: kind === "acted" ? "action" : `event ${mark ? "fault" : ""}` },
    time_lost ? h("i", {}, "time lost") : time(at, clockText),
    h("p", {}, mark && [badge(mark, "bad"), " "], line),
  );
}

/** @param {MatchEvent[]} events @param {NameOf} name */
export function timeline(events, name) {
  /** @type {MatchEvent[][]} */
  const runs = [];
  events.forEach((event, index) => {
    if (event.kind === "acted" && events[index - 1]?.kind === "acted") runs[runs.length - 1].push(event);
    else runs.push([event]);
  });
  const items = runs.flatMap((run) => {
    const rows = run.map((event) => row(event, name));
    if (rows.length < FOLD_FROM) return rows;
    const folded = rows.splice(0, rows.length - KEPT_IN_SIGHT);
    const summary = h("summary", {}, plural(folded.length, "action"));
    return [h("li", { class: "fold" }, h("details", {}, summary, h("ol", {}, folded))), ...rows];
  });
  return h("ol", { class: "timeline" }, items);
}
