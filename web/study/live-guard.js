// Which positions the bot keeps silent about, because they belong to the player's live match.
import { ownMatch, ownMatchChanged, SHARED_MATCH_KEY, sharedMatch } from "../online/own-match.js";
import { session, sessionChanged } from "../online/session.js";
import { Emitter } from "../shell/emitter.js";
import { onDeviceChange } from "../shell/storage.js";
import { engine } from "../table/rules.js";
import { nextKeys, positionKeys } from "./position-keys.js";

/** @typedef {"live" | "checking"} Withheld While "checking", this tab has yet to learn the match's positions. */

/** Another tab's word for a match is not taken for ever: that tab may have closed before the match ended. */
const SHARED_MATCH_MS = 20 * 60_000;

/** @type {Emitter<void>} */
export const guardChanged = new Emitter();

/** @type {Set<string> | "checking"} */
let guarded = "checking";
let builtFrom = "";

/** Each line of actions that the live match may stand at. @returns {string[][] | "checking"} */
function liveLines() {
  if (!session.isLoaded && !session.isUnknown) return "checking";
  const lines = ownMatch?.match.match === session.match ? [ownMatch.match.actions, ownMatch.actions] : [];
  if (session.match && !lines.length) return "checking";
  // Neither going offline nor signing out ends a match, and another tab may know more than this one.
  const shared = sharedMatch();
  const isCutOff = session.connection !== "open" || !session.player;
  if (shared && isCutOff && Date.now() - shared.at < SHARED_MATCH_MS) lines.push(shared.actions);
  return lines;
}

/**
 * All that the match has been through, and all that one action can make of it, or a player could try an action and be
 * told the reply. The start belongs to every game, so it is free once the match has left it.
 * @param {string[]} actions
 */
function keysOf(actions) {
  const passed = positionKeys(actions).slice(actions.length ? 1 : 0);
  return [...passed, ...nextKeys(actions, engine.position(actions).legal)];
}

function update() {
  const lines = liveLines();
  // The router loads the engine side by side with this module.
  if (!engine || JSON.stringify(lines) === builtFrom) return;
  builtFrom = JSON.stringify(lines);
  guarded = lines === "checking" ? lines : new Set(lines.flatMap(keysOf));
  guardChanged.emit();
}

/**
 * For the start and after each action: why nothing may be said there, or null. Judging a position also judges the
 * action played in it, so the position after that counts too.
 * @param {readonly string[]} actions @returns {(Withheld | null)[]}
 */
export function withheldIn(actions) {
  update();
  const live = guarded;
  if (live === "checking" || !live.size) return Array(actions.length + 1).fill(live === "checking" ? live : null);
  return positionKeys(actions).map((key, ply, keys) => (live.has(key) || live.has(keys[ply + 1]) ? "live" : null));
}

for (const emitter of [sessionChanged, ownMatchChanged]) emitter.on(update);
onDeviceChange(SHARED_MATCH_KEY, update);
