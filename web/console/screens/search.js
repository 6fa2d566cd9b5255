// Goes straight to what was asked for, and lists what only resembles it.
import { h } from "../../ui/dom.js";
import { api } from "../api.js";
import { card, heading, soft, view } from "../parts/layout.js";
import { matchLink, matchUrl, playerLink, playerUrl, quoted, words } from "../parts/text.js";

/** @type {import("../types.js").Screen} */
export async function searchScreen({ query }) {
  const q = query.get("q") ?? "";
  const { players, matches } = await api.search(q);
  const asked = q.toLowerCase().split(/[/:@]/).at(-1);
  /** @param {import("../types.js").Named} player */
  const isExact = ({ id, name }) =>
    [id, name, name && encodeURIComponent(name)].some((each) => each?.toLowerCase() === asked);
  if (players.length + matches.length === 1) {
    if (matches.length) return { redirect: matchUrl(matches[0]) };
    if (isExact(players[0])) return { redirect: playerUrl(players[0].id) };
  }
  const items = [
    ...players.map((player) =>
      h(
        "li",
        {},
        "Player ",
        playerLink(player),
        !isExact(player) && ", who had this name before, or has one that looks like it",
      ),
    ),
    ...matches.map((id) => h("li", {}, "Match ", matchLink(id))),
  ];
  return view(
    "Search",
    heading("Search", words`For ${quoted(q)}`),
    items.length
      ? card("Found", h("ul", { class: "entries" }, items))
      : card(
          "Nothing found",
          soft("Give a whole name, present or former, the id of a player or a match, or a link to one."),
        ),
  );
}
