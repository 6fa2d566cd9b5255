// Sounds and screen-reader text for the board's events.
import { announce } from "../shell/page.js";
import { play } from "../shell/sound.js";

/** @param {import("../board/draw.js").Preview} preview */
export function announcePreview({ address, by, reason }) {
  if (by !== "mouse") announce(reason ? `${address}. ${reason}` : address);
}

/** @param {string} reason */
export function announceRefusal(reason) {
  announce(reason);
  play("refused");
}
