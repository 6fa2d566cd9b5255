// The ban that ended this browser's sign-in. The server tells it once, so the device keeps it for every tab.
import { deviceStorage } from "../shell/storage.js";
import { BAN_KEY, session } from "./session.js";

/** @typedef {import("../net/protocol.js").Ban & {at: number}} StoredBan `at` is when it was told, by the wall clock. */

/** Null once it has run out, or somebody is signed in. */
export function currentBan() {
  const ban = /** @type {StoredBan | null} */ (deviceStorage.get(BAN_KEY));
  if (!ban || session.player) return null;
  const endsAt = ban.ends_in_ms === null ? null : ban.at + ban.ends_in_ms;
  if (endsAt === null || endsAt > Date.now()) return { reason: ban.reason, endsAt };
  forgetBan();
  return null;
}

export const forgetBan = () => deviceStorage.set(BAN_KEY, null);
