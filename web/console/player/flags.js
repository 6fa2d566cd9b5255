// The signs of cheating and boosting: flags from a player's results, and the analysis of their play.
import { plural } from "../../shell/format.js";
import { fill, h } from "../../ui/dom.js";
import { api } from "../api.js";
import { matchCount } from "../parts/deeds.js";
import { badge, card, fine, soft, table } from "../parts/layout.js";
import { taskButton } from "../parts/task-button.js";
import { matchLink, playerLink, words } from "../parts/text.js";
import { elapsed } from "../parts/time.js";

/** @import { Child } from "../../ui/dom.js" */
/** @import { Analysis, Figures, Flag, PlayerPage } from "../types.js" */

/** @type {Record<string, [string, string]>} */
const FLAGS = {
  lopsided: ["Lopsided", "Nearly all results went one way, as they also do against a much weaker player."],
  short: ["Short matches", "Several ended within ten actions, as thrown matches do."],
  same_network: ["Same network", "The two have played from one network, as a household or a school also does."],
  engine_agreement: ["Engine agreement", "Most actions were as good as the engine's, as a strong player's can be."],
  even_times: ["Even times", "Hard and easy actions took much the same time, as a program's do."],
};

/** By visit, so that a ban does not take the evidence off the screen. @type {WeakMap<AbortSignal, Analysis>} */
const analyses = new WeakMap();

/** @param {string} kind @param {Child[]} [evidence] */
function flagItem(kind, evidence) {
  const [label, meaning] = FLAGS[kind] ?? [kind, ""];
  return h("li", {}, h("p", {}, badge(label, "bad"), " ", evidence), fine(meaning));
}

/** @param {Flag} flag */
function resultFlag({ kind, opponent, opponent_id, wins, losses, short }) {
  const record = `${plural(wins, "win")} and ${plural(losses, "loss", "losses")}${short ? `, ${short} of them short,` : ""}`;
  return flagItem(kind, words`${record} against ${playerLink({ id: opponent_id, name: opponent })}`);
}

/** @param {number | null} share */
const percent = (share) => (share === null ? "–" : `${Math.round(share * 100)}%`);

/** @param {Figures} figures */
const cells = ({ actions, agreement, mean_ms, variation }) => [
  actions,
  percent(agreement),
  mean_ms === null ? "–" : elapsed(mean_ms),
  percent(variation),
];

/** @param {Analysis} analysis */
function summary({ actions, agreement, matches, flags }) {
  if (!actions) return "Nothing to analyse: their latest matches have no open decision past the opening.";
  const found = `Of ${plural(actions, "action")} in ${matchCount(matches.length)}, ${percent(agreement)} were as good as the engine's.`;
  return `${found} ${flags.length ? `That raises ${plural(flags.length, "flag")}.` : "That raises no flag."}`;
}

/** @param {string} id @param {AbortSignal} visit */
function analysisPart(id, visit) {
  const [status, details] = [h("p", { role: "status" }), h("div", { class: "stack" })];
  function show() {
    const analysis = analyses.get(visit);
    status.textContent = analysis ? summary(analysis) : "";
    details.hidden = !analysis?.actions;
    if (!analysis?.actions) return;
    const rows = [
      ["All", ...cells(analysis)],
      ...analysis.matches.map((each) => [matchLink(each.match), ...cells(each)]),
    ];
    fill(
      details,
      analysis.flags.length > 0 &&
        h(
          "ul",
          { class: "entries" },
          analysis.flags.map((kind) => flagItem(kind)),
        ),
      table(["Match", "Actions", "As good as the engine", "Mean time", "Spread of times"], rows, ""),
      fine("From 30 actions, a flag is raised by an agreement of 85% or more, or a spread under 25%."),
    );
  }
  async function analyse() {
    status.textContent = "Analysing their last ten matches. This takes some seconds…";
    try {
      analyses.set(visit, await api.analysis(id));
    } finally {
      show();
    }
  }
  show();
  return [h("div", { class: "row" }, taskButton("Analyse play", analyse), status), details];
}

/** @param {PlayerPage} page @param {AbortSignal} visit */
export const flagsCard = ({ player, flags }, visit) =>
  card(
    "Flags",
    fine("A flag is a reason to look, not proof. It never punishes anybody by itself, and the player does not see it."),
    flags?.length
      ? h("ul", { class: "entries" }, flags.map(resultFlag))
      : soft(flags ? "None in their last 100 matches." : "Not known, since the archive cannot be read right now."),
    analysisPart(player.id, visit),
  );
