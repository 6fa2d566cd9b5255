// The open reports, grouped by the player that they are about.
import { h } from "../../ui/dom.js";
import { api } from "../api.js";
import { card, heading, pager, soft, view } from "../parts/layout.js";
import { openReports } from "../parts/reports.js";
import { playerLink } from "../parts/text.js";

/** @type {import("../types.js").Screen} */
export async function reportsScreen({ query }) {
  const { items, next } = await api.reports(query.get("cursor"));
  const groups = [...new Set(items.map(({ player_id }) => player_id))].map((id) => {
    const reports = items.filter(({ player_id }) => player_id === id);
    return card(playerLink({ id, name: reports[0].player }), openReports(reports));
  });
  return view(
    "Reports",
    heading("Reports", "By player, the longest wait first. A player's page has their flags and history."),
    groups.length
      ? groups
      : h("div", { class: "card" }, soft(query.has("cursor") ? "No more reports." : "No report is open.")),
    pager(next),
  );
}
