// The reports on one player, and closing them.
import { capitalize, nameText, plural } from "../../shell/format.js";
import { button, h } from "../../ui/dom.js";
import { api } from "../api.js";
import { mayDecideOn } from "../session.js";
import { confirmChange } from "./change.js";
import { reasonField } from "./fields.js";
import { badge, fine } from "./layout.js";
import { matchLink, playerLink, quoted, words } from "./text.js";
import { time } from "./time.js";

/** @import { Report } from "../types.js" */

const AFTERWARDS = "Nothing happens to the player. A reporter is not told, and may report them again.";

/** @param {Report} report */
function closeOne({ id, player, reporter }) {
  const reason = reasonField();
  const which = () => words`the report by ${nameText({ name: reporter })} on ${nameText({ name: player })}`;
  confirmChange({
    title: "Close this report?",
    subject: id,
    effects: [words`This closes ${which()}.`, AFTERWARDS],
    fields: [reason],
    label: "Close report",
    send: () => api.closeReport(id, reason.value()).then(() => words`Closed ${which()}.`),
  });
}

/** @param {Report} report */
function closeAll({ player, player_id, open }) {
  const reason = reasonField();
  const name = () => nameText({ name: player });
  confirmChange({
    title: "Close all reports?",
    subject: player_id,
    effects: [words`This closes ${plural(open, "report")} on ${name()}, and any that came in since.`, AFTERWARDS],
    fields: [reason],
    label: "Close reports",
    send: () => api.closeReports(player_id, reason.value()).then(() => words`Closed the reports on ${name()}.`),
  });
}

/** @param {Report} report */
function item(report) {
  const { reason, reporter, reporter_id, match, at, text, closed } = report;
  const by = playerLink({ id: reporter_id, name: reporter });
  const about = words`${badge(capitalize(reason))} by ${by}, ${time(at)}${match && words`, in ${matchLink(match)}`}`;
  const label = ["Close", h("span", { class: "sr-only" }, " the report by ", nameText({ name: reporter }))];
  const close = !closed && mayDecideOn(report.player_id) && button(label, () => closeOne(report), "small");
  if (close) close.dataset.key = report.id;
  return h(
    "li",
    { class: "stack tight" },
    h("div", { class: "row apart" }, h("p", {}, about), close),
    text && h("blockquote", { dir: "auto" }, text),
    closed && fine(words`Closed by ${nameText({ name: closed.by })}, ${time(closed.at)}: ${quoted(closed.reason)}`),
  );
}

/** @param {Report[]} reports */
export const reportList = (reports) => h("ul", { class: "entries" }, reports.map(item));

/** @param {Report[]} reports At least one, all open and on one player. */
export function openReports(reports) {
  const [first] = reports;
  const label = [`Close all ${first.open}`, h("span", { class: "sr-only" }, " on ", nameText({ name: first.player }))];
  return [
    reportList(reports),
    first.open > reports.length && fine(`These are the oldest ${reports.length} of ${first.open}.`),
    first.open > 1 &&
      mayDecideOn(first.player_id) &&
      h(
        "div",
        { class: "row" },
        button(label, () => closeAll(first)),
      ),
  ];
}
