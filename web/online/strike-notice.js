// Home's word on strikes: the warning, or why the queue is closed and for how long.
import { every } from "../shell/emitter.js";
import { countdown, duration, plural } from "../shell/format.js";
import { h, setText } from "../ui/dom.js";
import { coolDownLeft, strikes, strikesChanged } from "./strikes.js";

const CAUSES = { abandonment: "abandoning a ranked match", stalling: "stalling until your opponent walked away" };

function reasonText() {
  if (!strikes) return "";
  const { count, last, next_cool_down_ms: next } = strikes;
  const cost = next && !coolDownLeft() ? ` One more closes Find a Match to you for ${duration(next)}.` : "";
  const rest = coolDownLeft() ? " You can still practise, or play a friend." : cost;
  return `You have ${plural(count, "strike")} in 24 hours, the last for ${CAUSES[last] ?? last}.${rest}`;
}

/** @param {AbortSignal} signal */
export function strikeNotice(signal) {
  const [heading, timer] = [h("span"), h("span", { class: "numeric", role: "timer" })];
  const reason = h("p");
  const root = h("div", { id: "strikes" }, h("b", {}, heading, timer), reason);
  function render() {
    const left = coolDownLeft();
    root.hidden = !left && !strikes?.next_cool_down_ms;
    root.className = left ? "closed" : "";
    setText(heading, left ? "Find a Match opens again in " : "Please finish your matches");
    setText(timer, left ? countdown(left) : "");
    setText(reason, reasonText());
  }
  render();
  strikesChanged.on(render, signal);
  every(250, () => coolDownLeft() && render(), signal);
  return root;
}
