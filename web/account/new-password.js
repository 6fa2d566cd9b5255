// Sign-up, a guest's claim and recovery, each safe to send again after a lost answer.
// That answer held the recovery code, so a repeat which finds the work done makes another.
import { accountApi } from "../net/account-api.js";
import { ApiError, isTemporary } from "../net/api.js";
import { followCookie } from "../online/follow-cookie.js";
import { refresh, session } from "../online/session.js";
import { toast } from "../shell/page.js";
import { tabStorage } from "../shell/storage.js";

/** @import { ErrorCode } from "../net/api.js" */
/** @import { Entry } from "./enter.js" */

/** The name that this tab sent and got no answer for. It outlasts a reload. */
const UNANSWERED_KEY = "unanswered";

/** @param {string} name */
const wasUnanswered = (name) => tabStorage.get(UNANSWERED_KEY) === name.trim().toLowerCase();

const tellOfLostCode = () => toast("Your recovery code did not arrive. Make a new one under Account.");

/** For a player who has got in some other way than by the repeat. @param {{name: string}} player */
export function warnIfCodeWasLost({ name }) {
  if (wasUnanswered(name)) tellOfLostCode();
  tabStorage.set(UNANSWERED_KEY, null);
}

/**
 * @param {object} attempt
 * @param {string} attempt.name
 * @param {string} attempt.password
 * @param {() => Promise<Entry>} attempt.send
 * @param {ErrorCode} attempt.doneCode How the server refuses it if an earlier try went through.
 * @param {() => Promise<Entry>} attempt.findPlayer Signs in as the player whom that try left.
 * @returns {Promise<Entry>}
 */
async function repeatable({ name, password, send, doneCode, findPlayer }) {
  const entry = await send().catch(async (error) => {
    if (isTemporary(error)) tabStorage.set(UNANSWERED_KEY, name.trim().toLowerCase());
    if (!(error instanceof ApiError) || error.code !== doneCode || !wasUnanswered(name)) throw error;
    const { player } = await findPlayer().catch((failure) => Promise.reject(isTemporary(failure) ? failure : error));
    return { player, ...(await accountApi.makeRecoveryCode(player.id, password).catch(() => void tellOfLostCode())) };
  });
  tabStorage.set(UNANSWERED_KEY, null);
  return entry;
}

/** @param {string} name @param {string} password */
export const signUp = (name, password) =>
  repeatable({
    name,
    password,
    send: () => accountApi.signUp(name, password),
    doneCode: "name_taken",
    findPlayer: () => accountApi.signIn(name, password),
  });

/** @param {string} guest Their id. @param {string} name @param {string} password */
export const claim = (guest, name, password) =>
  repeatable({
    name,
    password,
    send: () => accountApi.claim(guest, name, password).catch(followCookie),
    doneCode: "not_a_guest",
    async findPlayer() {
      await refresh();
      if (session.player?.id !== guest) throw new Error("The player has changed.");
      return { player: session.player };
    },
  });

/** @param {string} name @param {string} code @param {string} password */
export const recover = (name, code, password) =>
  repeatable({
    name,
    password,
    send: () => accountApi.recover(name, code, password),
    doneCode: "bad_credentials",
    findPlayer: () => accountApi.signIn(name, password),
  });
