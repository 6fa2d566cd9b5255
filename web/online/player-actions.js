// The buttons to block, unblock and report another player.
import { ApiError, isTemporary } from "../net/api.js";
import { failureText, nameOf } from "../shell/format.js";
import { toast } from "../shell/page.js";
import { button, h, setText } from "../ui/dom.js";
import { BlockList } from "./block-list.js";
import { showReportForm } from "./report-form.js";
import { session } from "./session.js";

/** @typedef {{id: string, name: string, bot?: boolean}} Other */

/** @param {Other} player @param {BlockList} blocks @param {AbortSignal} signal */
export function blockButton(player, blocks, signal) {
  const name = nameOf(player);
  async function toggle() {
    if (root.ariaBusy) return;
    root.ariaBusy = "true";
    const blocking = !blocks.has(player.id);
    try {
      await blocks.set(player, blocking);
      toast(blocking ? `${name} is blocked. You will not meet, and they are not told.` : `${name} is unblocked.`);
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      // After a temporary failure it may have been stored all the same.
      const outcome = isTemporary(error) ? "may not be" : "is not";
      toast(`${name} ${outcome} ${blocking ? "blocked" : "unblocked"}. ${failureText(error)}`);
    } finally {
      root.ariaBusy = null;
    }
  }
  const root = button("", toggle, "small block");
  const render = () => setText(root, blocks.has(player.id) ? "Unblock" : "Block");
  render();
  blocks.changed.on(render, signal);
  return root;
}

/**
 * Nothing for a visitor, for oneself, or for a deleted or banned player.
 * @param {Omit<Other, "name"> & {name: string | null}} player
 * @param {string | null} match The one that a report is about. @param {AbortSignal} signal
 */
export function playerActions({ id, name, bot }, match, signal) {
  const me = session.player?.id;
  if (!me || me === id || name === null) return null;
  const player = { id, name, bot };
  return h(
    "div",
    { class: "player-actions", role: "group", "aria-label": `Block or report ${nameOf(player)}` },
    blockButton(player, new BlockList(me, signal), signal),
    button("Report", () => showReportForm(me, player, match, signal), "small"),
  );
}
