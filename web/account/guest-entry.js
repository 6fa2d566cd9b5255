// What a visitor is offered where a friendly match needs a player: one press to play as a guest, or an account.
import { accountApi } from "../net/account-api.js";
import { ApiError } from "../net/api.js";
import { followCookie } from "../online/follow-cookie.js";
import { form } from "../shell/form.js";
import { cardPage, setTitle } from "../shell/page.js";
import { withNext } from "../shell/router.js";
import { h, linkButton } from "../ui/dom.js";
import { enter } from "./enter.js";
import { siteLinks } from "./site.js";

/**
 * Once there is a player, the screen at this address is asked for again.
 * @param {{picture: Node, title: string, text: string, label: string}} words @param {AbortSignal} signal
 */
export function guestEntry({ picture, title, text, label }, signal) {
  const here = location.pathname;
  const signUp = linkButton("Sign up", withNext("/sign-up", here), "quiet");
  const signIn = linkButton("Sign in", withNext("/sign-in", here), "quiet");

  async function send() {
    try {
      await enter(await accountApi.guest().catch(followCookie), here, signal);
    } catch (error) {
      if (error instanceof ApiError && error.code !== "unreachable") {
        error.message += " You can still play with an account.";
        for (const link of [signUp, signIn]) link.classList.remove("quiet");
      }
      throw error;
    }
  }
  setTitle(title);
  const guest = form([], label, send, { kind: "primary large" });
  const accounts = h("div", { class: "row" }, signIn, signUp);
  return cardPage(picture, title, h("p", { class: "soft" }, text), guest, accounts, siteLinks());
}
