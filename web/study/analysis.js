// Review's findings: charts of both routes and of the evaluation, and the actions that lost the most.
import { seatAt } from "../board/geometry.js";
import { pawnIcon } from "../board/pieces.js";
import { lineChart } from "../shell/chart.js";
import { engine } from "../table/rules.js";
import { h, keyedFill } from "../ui/dom.js";
import { analyse } from "./bot.js";
import { taughtOpening } from "./openings.js";

/** @import { Analysis } from "../engine/engine.js" */

// Smaller losses are within what a short search gets wrong.
const NOTABLE_LOSS = 0.08;
const MISTAKES_LISTED = 6;

/** Whether the engine found something clearly better than the action played. @param {Analysis | undefined} finding @param {string | undefined} played */
export const isMistake = (finding, played) =>
  Boolean(finding?.best && finding.best !== played && finding.loss >= NOTABLE_LOSS);

/**
 * Analyses a game from its start, showing what it finds as it goes.
 * @param {string[]} actions @param {{show(ply: number): void, progressed(): void}} table @param {AbortSignal} signal
 */
export function analysisPanel(actions, table, signal) {
  /** By position. @type {Analysis[]} */
  const findings = [];
  const distances = engine.distances(actions);
  const longest = distances.reduce((most, pair) => Math.max(most, ...pair), 0);
  const onPick = table.show;
  const routes = lineChart({
    label: "Steps that each pawn still needs, action by action",
    lines: [0, 1].map((seat) => ({ values: distances.map((pair) => pair[seat]), kind: `seat-${seat}` })),
    range: [0, longest],
    onPick,
  });
  /** @type {number[]} */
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
  const mistakes = h("ol", { class: "mistakes" });
  const showMistakes = keyedFill(mistakes);

  /** @param {number} index */
  function mistakeRow(index) {
    const { best, loss } = findings[index];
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
    const done = findings.length > actions.length;
    progress.textContent = done ? "" : `Analysing… ${Math.floor((100 * findings.length) / (actions.length + 1))}%`;
    chances.redraw();
    const worst = [...findings.keys()]
      .filter((index) => isMistake(findings[index], actions[index]))
      .sort((a, b) => findings[b].loss - findings[a].loss)
      .slice(0, MISTAKES_LISTED);
    const none = done && !worst.length;
    showMistakes([worst, none], () =>
      none ? [h("li", { class: "soft" }, "No clear mistakes.")] : worst.map(mistakeRow),
    );
    table.progressed();
  }

  const failed = () => void (progress.textContent = "The engine did not load. Trying again…");

  async function run() {
    while (findings.length <= actions.length) {
      const finding = await analyse(actions, findings.length, { signal, failed });
      if (!finding) return;
      findings.push(finding);
      evaluations.push(finding.evaluation);
      render();
    }
  }
  run();

  const legend = [h("span", { class: "seat-0" }, "── Blue"), h("span", { class: "seat-1" }, "╌╌ Red")];
  return {
    findings,
    root: h(
      "div",
      { class: "analysis card" },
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
