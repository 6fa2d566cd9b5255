// Picking a name, after a first sign-in with a provider.
import { accountApi } from "../net/account-api.js";
import { ApiError } from "../net/api.js";
import { followCookie } from "../online/follow-cookie.js";
import { session } from "../online/session.js";
import { form } from "../shell/form.js";
import { setTitle } from "../shell/page.js";
import { withNext } from "../shell/router.js";
import { h } from "../ui/dom.js";
import { enter } from "./enter.js";
import { formPage } from "./form-page.js";
import { nameField } from "./name-field.js";
import { siteLinks } from "./site.js";

/**
 * @param {import("./providers.js").Attempt} attempt @param {string} ticket
 * @param {(refusal: ApiError) => void} ticketEnded @param {AbortSignal} signal
 */
export function firstNamePage({ provider, next }, ticket, ticketEnded, signal) {
  const guest = session.player;
  const name = nameField({ isNew: true });

  async function send() {
    try {
      await enter(
        await accountApi.signUpWithTicket(guest?.id, ticket, name.input.value).catch(followCookie),
        next,
        signal,
      );
    } catch (error) {
      if (!(error instanceof ApiError) || !["sign_in_failed", "identity_taken"].includes(error.code)) throw error;
      ticketEnded(error);
    }
  }
  const unanswered =
    "No answer came, so your account may have been made. Press Sign up again: that is safe either way.";
  const kept = guest ? ` The matches that you played as ${guest.name} stay yours.` : "";
  setTitle("Pick a name");
  return formPage(
    "Pick a name",
    h(
      "p",
      { class: "soft" },
      `No account here has this sign-in yet. Other players see the name that you pick, and nothing from ${provider.label}.${kept}`,
    ),
    form([name], "Sign up", send, { unanswered }),
    h(
      "p",
      { class: "aside" },
      "Have an account already? ",
      h("a", { href: withNext("/sign-in", "/account") }, "Sign in to it"),
      `, and link ${provider.label} under Account.`,
    ),
    siteLinks(),
  );
}
