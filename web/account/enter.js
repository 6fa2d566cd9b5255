// The last step of every way in: the session, the recovery code if there is one, and on to where the player was going.
import { CODE_PATH, setUnsavedCode } from "../online/recovery-code.js";
import { beginSession } from "../online/session.js";
import { redirect, withNext } from "../shell/router.js";
import { forgetTypedName } from "./name-field.js";
import { warnIfCodeWasLost } from "./new-password.js";
import { goOn } from "./next.js";

/** @typedef {{player: import("../net/protocol.js").Player, recovery_code?: string | null}} Entry */

/** @param {Entry} entry @param {string} next @param {AbortSignal} signal A player who has left the screen stays where they are. */
export async function enter({ player, recovery_code: code }, next, signal) {
  forgetTypedName();
  if (code) setUnsavedCode({ player: player.id, code });
  else warnIfCodeWasLost(player);
  await beginSession(player);
  if (signal.aborted) return;
  if (code) redirect(withNext(CODE_PATH, next));
  else goOn(next);
}
