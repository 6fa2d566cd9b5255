// A player beside the board: name, what they are doing, and their barricades.
import { pawnIcon } from "../board/pieces.js";
import { counted } from "../shell/words.js";
import { h, refiller, setText } from "../ui/dom.js";

/** @import { Seat } from "../net/protocol.js" */
/** @typedef {{name: string, detail?: string | number, href?: string | null}} Nameplate */

const BARRICADES = 10;

/** @param {Seat} seat */
export function playerBar(seat) {
  const name = h("p", { class: "name" });
  const doing = h("p", { class: "doing" });
  const sticks = Array.from({ length: BARRICADES }, () => h("i"));
  const count = h("b");
  const stock = h("div", { class: "stock", role: "img" }, sticks, count);
  const root = h("div", {}, pawnIcon(seat), h("div", { class: "who" }, name, doing), stock);
  const showName = refiller(name);

  /** @param {{plate: Nameplate, bottom: boolean, moving: boolean, winner: Seat | null, left: number, steps?: number, warning?: string}} view */
  function update({ plate, bottom, moving, winner, left, steps, warning }) {
    root.className = `player seat-${seat} ${bottom ? "bottom" : "top"}`;
    root.classList.toggle("moving", moving);
    root.classList.toggle("winner", winner === seat);
    root.classList.toggle("overdue", Boolean(warning));
    showName(plate, () => {
      const text = h("bdi", {}, plate.name);
      return [plate.href ? h("a", { href: plate.href }, text) : text, h("span", {}, plate.detail)];
    });
    const goal = steps === undefined ? `Goal: rank ${seat ? 1 : 9}` : counted(steps, "step") + (moving ? "" : " to go");
    const outcome = winner === null ? null : winner === seat ? "Won" : "Lost";
    setText(doing, outcome ?? warning ?? (moving ? `To move · ${goal}` : goal));
    setText(count, String(left));
    stock.ariaLabel = stock.title = `${counted(left, "barricade")} left`;
    sticks.forEach((stick, index) => stick.classList.toggle("spent", index < BARRICADES - left));
  }
  return { root, update };
}
