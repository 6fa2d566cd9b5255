// Who is banned.
import { h } from "../../ui/dom.js";
import { api } from "../api.js";
import { heading, pager, table, view } from "../parts/layout.js";
import { playerLink, quoted } from "../parts/text.js";
import { time } from "../parts/time.js";

/** @type {import("../types.js").Screen} */
export async function bansScreen({ query }) {
  const { items, next } = await api.bans(query.get("cursor"));
  const rows = items.map(({ player, player_id, since, until, reason }) => [
    playerLink({ id: player_id, name: player }),
    since ? time(since) : "Not recorded",
    until ? time(until) : "Permanent",
    reason && quoted(reason),
  ]);
  return view(
    "Bans",
    heading("Bans", "The latest first. Change or lift one on the player's page."),
    h("div", { class: "card" }, table(["Player", "Since", "Until", "Reason"], rows, "Nobody is banned.")),
    pager(next),
  );
}
