// Playing by typing an address.
import { h } from "../ui/dom.js";

const ADDRESS = /^(?:[a-i][1-9]|[a-h][1-8][hv])$/;

/**
 * @param {import("../board/board.js").Board} board
 * @param {{tryAction(action: string): boolean, showRefusal(reason: string): void}} table
 */
export function addressBox(board, { tryAction, showRefusal }) {
  const input = h("input", {
    "aria-label": "Type an action",
    placeholder: "Type e2 or e3h",
    autocomplete: "off",
    autocapitalize: "none",
    spellcheck: "false",
    enterkeyhint: "send",
  });
  const typed = () => input.value.trim().toLowerCase();

  input.addEventListener("input", () => {
    const address = typed();
    board.set({ preview: board.state.legal.has(address) ? { address, by: "keys", reason: null } : null, note: null });
  });
  input.addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    input.value = "";
    board.set({ preview: null });
    board.root.focus();
  });

  /** @param {SubmitEvent} event */
  function onsubmit(event) {
    event.preventDefault();
    if (!typed()) return;
    if (!ADDRESS.test(typed())) showRefusal("Type a square, like e2, or a barricade, like e3h or e3v.");
    else if (tryAction(typed())) input.value = "";
    input.select();
  }
  return { root: h("form", { class: "address-box", onsubmit }, input), input };
}
