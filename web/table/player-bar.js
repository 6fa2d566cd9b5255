// A player beside the board: name, what they are doing, and their barricades.
import { pawnIcon } from "../board/pieces.js";
import { nameText, plural } from "../shell/format.js";
import { h, keyedFill, setText } from "../ui/dom.js";

/** @import { Seat } from "../net/protocol.js" */
/**
 * @typedef {object} PlayerLabel
 * @property {string} name As a sentence has it.
 * @property {string | number} [detail]
 * @property {string | null} [href]
 * @property {import("../shell/format.js").Named} [account] The player, if it is an online one.
 */

const BARRICADES = 10;

/** @param {Seat} seat */
export function playerBar(seat) {
  const name = h("p", { class: "name" });
  const caption = h("p", { class: "caption" });
  const bars = Array.from({ length: BARRICADES }, () => h("i"));
  const count = h("b");
  const stock = h("div", { class: "stock", role: "img" }, bars, count);
  const root = h("div", {}, pawnIcon(seat), h("div", { class: "who" }, name, caption), stock);
  const showName = keyedFill(name);

  /** @param {{label: PlayerLabel, bottom: boolean, moving: boolean, winner: Seat | null, left: number, steps?: number, warning?: string}} view */
  function update({ label, bottom, moving, winner, left, steps, warning }) {
    root.className = `player seat-${seat} ${bottom ? "bottom" : "top"}`;
    root.classList.toggle("moving", moving);
    root.classList.toggle("winner", winner === seat);
    root.classList.toggle("overdue", Boolean(warning));
    showName(label, () => {
      const text = nameText(label.account?.bot ? label.account : label);
      return [label.href ? h("a", { href: label.href }, text) : text, h("span", {}, label.detail)];
    });
    const goal = steps === undefined ? `Goal: rank ${seat ? 1 : 9}` : plural(steps, "step") + (moving ? "" : " to go");
    const outcome = winner === null ? null : winner === seat ? "Won" : "Lost";
    setText(caption, outcome ?? warning ?? (moving ? `To move · ${goal}` : goal));
    setText(count, String(left));
    stock.ariaLabel = stock.title = `${plural(left, "barricade")} left`;
    bars.forEach((bar, index) => bar.classList.toggle("spent", index < BARRICADES - left));
  }
  return { root, update };
}
