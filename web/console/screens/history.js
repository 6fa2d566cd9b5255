// All of a player's finished matches, a page at a time.
import { nameOf } from "../../shell/format.js";
import { h } from "../../ui/dom.js";
import { api } from "../api.js";
import { heading, pager, view } from "../parts/layout.js";
import { playerLink, words } from "../parts/text.js";
import { historyTable } from "../player/history.js";

/** @type {import("../types.js").Screen} */
export async function historyScreen({ subject, query }) {
  const [{ player }, { items, next }] = await Promise.all([
    api.player(subject),
    api.history(subject, query.get("cursor")),
  ]);
  return view(
    `Matches of ${nameOf(player)}`,
    heading(words`Matches of ${playerLink(player)}`, "The newest first."),
    h("div", { class: "card" }, historyTable(items, player.id)),
    pager(next),
  );
}
