// Which of Learn's cards have been solved on this device.
import { deviceStorage } from "../shell/storage.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";

/** A card's tick, which follows other tabs. @param {string} title @param {AbortSignal} signal */
export function tickFor(title, signal) {
  // A key for each card, so that no tab ever writes over another's ticks.
  const key = `solved:${title}`;
  const root = h("span", { class: "tick", role: "img", "aria-label": "Solved", title: "Solved" }, icon("check"));
  const render = () => root.classList.toggle("earned", deviceStorage.get(key) === true);
  addEventListener("storage", render, { signal });
  render();
  return {
    root,
    earn() {
      deviceStorage.set(key, true);
      render();
    },
  };
}
