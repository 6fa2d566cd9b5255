// Review's findings: charts of both routes and of the evaluation, and the actions that lost the most.
import { seatAt } from "../board/geometry.js";
import { pawnIcon } from "../board/pieces.js";
import { lineChart } from "../shell/chart.js";
import { engine } from "../table/rules.js";
import { h, keyedFill } from "../ui/dom.js";
import { analyse } from "./bot.js";
import { guardChanged, withheldIn } from "./live-guard.js";
import { isMistake } from "./mistakes.js";
import { taughtOpening } from "./openings.js";

/** @import { Analysis } from "../engine/engine.js" */

const MISTAKES_LISTED = 6;

/**
 * Analyses a game from its start, showing what it finds as it goes.
 * @param {string[]} actions @param {{show(ply: number): void, progressed(): void}} table @param {AbortSignal} signal
 */
export function analysisPanel(actions, table, signal) {
  /** By position. @type {(Analysis | undefined)[]} */
  const findings = Array(actions.length + 1).fill(undefined);
  let withheld = withheldIn(actions);
  const distances = engine.distances(actions);
  const longest = distances.reduce((most, pair) => Math.max(most, ...pair), 0);
  const onPick = table.show;
  const routes = lineChart({
    label: "Steps that each pawn still needs, action by action",
    lines: [0, 1].map((seat) => ({ values: distances.map((pair) => pair[seat]), kind: `seat-${seat}` })),
    range: [0, longest],
    onPick,
  });
  /** @type {(number | undefined)[]} */
  const evaluations = [];
  const chances = lineChart({
    label: "Blue's chance of winning, action by action",
    lines: [{ values: evaluations, kind: "even", base: 0.5 }],
    range: [0, 1],
    ends: ["Red", "Blue"],
    span: actions.length,
    onPick,
  });
  const progress = h("span", { class: "numeric" }, "Analysing…");
  const note = h(
    "p",
    { class: "assumption", hidden: true },
    "Some of these positions are part of your live match. They are reviewed when it ends.",
  );
  const mistakes = h("ol", { class: "mistakes" });
  const showMistakes = keyedFill(mistakes);

  /** @param {Analysis & {index: number}} mistake */
  function mistakeRow({ index, best, loss }) {
    const seat = seatAt(index);
    const taught = taughtOpening(actions, index) && h("span", { class: "soft" }, " (taught in Learn)");
    const row = [
      pawnIcon(seat),
      h("span", { class: "sr-only" }, seat ? "Red" : "Blue"),
      h(
        "span",
        {},
        `${Math.floor(index / 2) + 1}. `,
        h("b", {}, actions[index]),
        ", better ",
        h("b", {}, best),
        taught,
      ),
      h("span", { class: "soft numeric" }, `−${Math.round(100 * loss)}%`),
    ];
    return h("li", {}, h("button", { type: "button", onclick: () => table.show(index) }, row));
  }

  function render() {
    const share = findings.filter((finding, index) => finding || withheld[index] === "live").length / findings.length;
    progress.textContent = share === 1 ? "" : `Analysing… ${Math.floor(100 * share)}%`;
    note.hidden = !withheld.includes("live");
    findings.forEach((finding, index) => (evaluations[index] = finding?.evaluation));
    chances.redraw();
    const worst = findings
      .flatMap((finding, index) => (finding && isMistake(finding, actions[index]) ? { ...finding, index } : []))
      .sort((a, b) => b.loss - a.loss)
      .slice(0, MISTAKES_LISTED);
    const none = findings.every(Boolean) && !worst.length;
    showMistakes([worst, none], () =>
      none ? [h("li", { class: "soft" }, "No clear mistakes.")] : worst.map(mistakeRow),
    );
    table.progressed();
  }

  const failed = () => void (progress.textContent = "The engine did not load. Trying again…");

  let running = new AbortController();
  signal.addEventListener("abort", () => running.abort());

  /** Passes over what is withheld, so that a game which only began like the live match is still reviewed. */
  async function run() {
    const caller = { signal: running.signal, failed };
    for (const index of findings.keys()) {
      if (findings[index] || withheld[index]) continue;
      const finding = await analyse(actions, index, caller);
      if (!finding || caller.signal.aborted) return;
      findings[index] = finding;
      render();
    }
  }

  function followGuard() {
    running.abort();
    running = new AbortController();
    withheld = withheldIn(actions);
    withheld.forEach((cause, index) => cause && (findings[index] = undefined));
    render();
    run();
  }
  note.hidden = !withheld.includes("live");
  guardChanged.on(followGuard, signal);
  run();

  const legend = [h("span", { class: "seat-0" }, "── Blue"), h("span", { class: "seat-1" }, "╌╌ Red")];
  return {
    findings,
    /** @param {number} ply */
    isInLiveMatch: (ply) => withheld[ply] === "live",
    root: h(
      "div",
      { class: "analysis card" },
      note,
      h("h2", {}, "Steps to go", legend),
      routes.root,
      h("h2", {}, "Who is winning", progress),
      chances.root,
      h("h2", {}, "Costliest actions"),
      mistakes,
    ),
    /** @param {number} ply */
    setCursor(ply) {
      routes.setCursor(ply);
      chances.setCursor(ply);
    },
  };
}
