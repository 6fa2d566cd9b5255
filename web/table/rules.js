// The page's one engine, and its refusals in a player's words. The router loads it before any screen that needs it.
import { loadEngine } from "../engine/engine.js";
import { sentence } from "../shell/format.js";

/** @import { Build, Engine } from "../engine/engine.js" */

/** @type {Engine} */
export let engine;
let isWhole = false;

/** @param {Build} build */
export async function loadRules(build) {
  const hasEnough = () => isWhole || (engine && build === "rules");
  if (hasEnough()) return;
  const loaded = await loadEngine(build);
  if (hasEnough()) return;
  engine = loaded;
  isWhole = build === "engine";
}

/** @type {Record<string, string | undefined>} */
const SHORT_REASONS = {
  no_pass: "That is the pawn to move. Choose one of the dots.",
  overlaps: "That would overlap another barricade.",
  crosses: "That would cross another barricade.",
  no_barricades_left: "No barricades left: move your pawn.",
};

/** Why an action may not be played. @param {string[]} actions @param {string} action @param {string[]} owners Like "ada's", by seat. */
export function explain(actions, action, owners) {
  const refusal = engine.check(actions, action);
  if (!refusal) return "That cannot be played just now.";
  if (refusal.seat !== null) return `That would cut off ${owners[refusal.seat]} last route.`;
  return SHORT_REASONS[refusal.rule] ?? sentence(refusal.message);
}
