// Who did what.
import { nameText } from "../../shell/format.js";
import { h, linkButton } from "../../ui/dom.js";
import { api } from "../api.js";
import { deedText } from "../parts/deeds.js";
import { heading, pager, table, view } from "../parts/layout.js";
import { matchLink, playerLink, quoted } from "../parts/text.js";
import { time } from "../parts/time.js";

/** @param {import("../types.js").AuditEntry} entry */
function row(entry) {
  const { at, by, by_id, subject, player, match, reason } = entry;
  return [
    time(at),
    by_id ? playerLink({ id: by_id, name: by }) : nameText({ name: by }),
    deedText(entry),
    player ? playerLink({ id: player, name: subject }) : match && matchLink(match),
    reason && quoted(reason),
  ];
}

/** @type {import("../types.js").Screen} */
export async function auditScreen({ query }) {
  const isAll = query.has("all");
  const { items, next } = await api.audit(query.get("cursor"), isAll);
  const filter = linkButton(
    `${isAll ? "Hide" : "Show"} load-test accounts`,
    `/console/audit${isAll ? "" : "?all"}`,
    "small",
  );
  return view(
    "Audit log",
    heading("Audit log", "Every change by the staff, the newest first, with names as they were then.", filter),
    h("div", { class: "card" }, table(["When", "By", "What", "About", "Reason"], items.map(row), "Nothing yet.")),
    pager(next),
  );
}
