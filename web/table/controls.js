// The row of buttons under the action list, and the keys that work anywhere on a playing screen.
import { showDialog } from "../shell/dialog.js";
import { muted, toggleMuted } from "../shell/sound.js";
import { onDeviceChange } from "../shell/storage.js";
import { fill, h } from "../ui/dom.js";
import { icon, iconButton } from "../ui/icons.js";

/** @type {[string[], string][]} */
const KEYS = [
  [["e2", "e3h"], "Type an address, then Enter"],
  [["↑", "↓", "←", "→"], "On the board: choose where"],
  [["Space"], "Switch between pawn and barricade"],
  [["R"], "Rotate the barricade"],
  [["Enter"], "Play it"],
  [["Esc"], "Cancel"],
  [[",", "."], "Step back and forward (also ← → when you are not playing)"],
  [["Home", "End"], "First and latest position"],
  [["X"], "Turn the board round"],
  [["M"], "Mute"],
];

/** @param {AbortSignal} signal */
function showKeys(signal) {
  const rows = KEYS.flatMap(([keys, what]) => [
    h(
      "dt",
      {},
      keys.map((key) => h("kbd", {}, key)),
    ),
    h("dd", {}, what),
  ]);
  showDialog({ title: "Keys", body: h("dl", { class: "key-list" }, rows), no: "Close", signal });
}

/**
 * @param {{step(by: number): void, flip(): void, takeKey(event: KeyboardEvent): boolean}} table
 *   `takeKey` sees each key first, and says whether it was for playing.
 * @param {AbortSignal} signal
 */
export function controls({ step, flip, takeKey }, signal) {
  const [first, back, forward, last] = [-Infinity, -1, 1, Infinity].map((by) => () => step(by));
  const mute = iconButton("sound", "Mute", toggleSound);
  const backwards = [iconButton("first", "First position", first), iconButton("back", "Step back", back)];
  const forwards = [iconButton("forward", "Step forward", forward), iconButton("last", "Latest position", last)];
  const help = () => showKeys(signal);

  function showSound() {
    mute.ariaPressed = String(muted());
    fill(mute, icon(muted() ? "muted" : "sound"));
  }
  function toggleSound() {
    toggleMuted();
    showSound();
  }
  showSound();
  onDeviceChange("muted", showSound, signal);

  /** @type {Record<string, (() => void) | undefined>} */
  const shortcuts = {
    home: first,
    end: last,
    arrowleft: back,
    arrowright: forward,
    ",": back,
    ".": forward,
    x: flip,
    m: toggleSound,
    "?": help,
  };
  /** @param {KeyboardEvent} event */
  function handleKey(event) {
    if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
    const { target, key } = event;
    const isTyping = target instanceof HTMLInputElement && target.value !== "" && !/^Arrow(Up|Down)$/.test(key);
    if (isTyping || document.querySelector("dialog[open]") || takeKey(event)) return;
    const shortcut = shortcuts[key.toLowerCase()];
    if (!shortcut) return;
    event.preventDefault();
    shortcut();
  }
  addEventListener("keydown", handleKey, { signal });

  const keysButton = iconButton("keys", "Keys", help);
  keysButton.classList.add("keys");
  const others = [iconButton("flip", "Turn the board round", flip), mute, keysButton];
  return {
    root: h("div", { class: "steps" }, backwards, forwards, others),
    /** @param {number} ply @param {number} length */
    update(ply, length) {
      for (const button of backwards) button.ariaDisabled = String(ply === 0);
      for (const button of forwards) button.ariaDisabled = String(ply === length);
    },
  };
}
