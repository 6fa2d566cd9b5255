// What review counts as a mistake.

/** @import { Analysis } from "../engine/engine.js" */

// Smaller losses are within what a short search gets wrong.
const NOTABLE_LOSS = 0.08;

/** Whether the engine found something clearly better than the action played. @param {Analysis | undefined} finding @param {string | undefined} played */
export const isMistake = (finding, played) =>
  Boolean(finding?.best && finding.best !== played && finding.loss >= NOTABLE_LOSS);
