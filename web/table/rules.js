// The page's one engine, and its refusals in a player's words. The router loads it before any screen that needs it.
import { loadEngine } from "../engine/engine.js";
import { sentence } from "../shell/format.js";

/** @type {import("../engine/engine.js").Engine} */
export let engine;
/** @type {Promise<unknown> | null} */
let loading = null;

export function loadRules() {
  loading ??= loadEngine().then(
    (loaded) => (engine = loaded),
    (error) => {
      loading = null;
      throw error;
    },
  );
  return loading;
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
