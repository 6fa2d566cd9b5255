// The players whom the account has blocked.
import { BlockList } from "../../online/block-list.js";
import { blockButton } from "../../online/player-actions.js";
import { nameText, profileUrl } from "../../shell/format.js";
import { h, setText } from "../../ui/dom.js";
import { section } from "./section.js";

/** A row stays after its Unblock, so that the next one does not move under the finger. @param {import("./section.js").Account} account */
export function blocksSection({ player: { id }, signal }) {
  const blocks = new BlockList(id, signal);
  const text = h("p", { class: "soft" });
  const list = h("ul", { class: "rows blocked", hidden: true });
  /** @type {Set<string>} */
  const listed = new Set();

  function render() {
    for (const player of blocks.players ?? []) {
      if (listed.has(player.id)) continue;
      listed.add(player.id);
      const link = h("a", { id: `blocked-${player.id}`, href: profileUrl(player.name) }, nameText(player));
      const toggle = blockButton(player, blocks, signal);
      toggle.setAttribute("aria-describedby", link.id);
      list.append(h("li", {}, link, toggle));
    }
    list.hidden = !listed.size;
    if (!blocks.players) setText(text, blocks.hasFailed ? "The list cannot be loaded just now." : "Loading…");
    else if (listed.size) setText(text, "You never meet them, and they are not told.");
    else setText(text, "Nobody. You can block a player from their profile, or after a match.");
  }
  render();
  blocks.changed.on(render, signal);
  return section("Blocked players", null, text, list);
}
