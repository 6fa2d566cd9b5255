// Where the player was going before they had to sign in, which addresses carry as `next`.
import { recall } from "../shell/memory.js";
import { navigate } from "../shell/router.js";

/** Only a page of this site: a link must not be able to send a player elsewhere. @param {string | null | undefined} next */
export const safeRedirect = (next) =>
  next && /^(\/[\w%.-]+)+([?#][!-~]*)?$/.test(next) && !/\/\.\.?\//.test(next) ? next : "/";

/** Goes there as the player left it, in place of this screen. @param {string} next */
export const goOn = (next) => navigate(next, { replace: true, memory: recall(next) });
