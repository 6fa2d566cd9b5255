// Signing in and signing up, which then lead to wherever the player was going.
import { api, ApiError, isTemporary } from "../net/api.js";
import { setPlayer, currentPlayer } from "../online/session.js";
import { field, form, newPasswordField, passwordField } from "../shell/form.js";
import { setTitle } from "../shell/page.js";
import { redirect } from "../shell/router.js";
import { h } from "../ui/dom.js";

/** Only a page of this site: a link must not be able to send a player elsewhere. @param {string | null} next */
const safeRedirect = (next) => (next && /^(\/[\w%.-]+)+$/.test(next) ? next : "/");

/** @param {string} next @param {boolean} expired */
function purpose(next, expired) {
  if (expired)
    return `Your sign-in has ended. Sign in again to ${next.startsWith("/match/") ? "return to your match" : "go on"}.`;
  if (next.startsWith("/invite/")) return "A friend has invited you. Your match starts as soon as you are in.";
  return "Playing people takes a name and a password. It is free, and there is no email.";
}

/** Names whose sign-up was cut short, so that the account may exist. @type {Set<string>} */
const maybeMade = new Set();

/** Signs in instead if the name was taken by this player's own earlier try. @param {string} name @param {string} password */
async function signUp(name, password) {
  try {
    return await api.signUp(name, password);
  } catch (error) {
    if (isTemporary(error)) maybeMade.add(name);
    if (!(error instanceof ApiError) || error.code !== "name_taken" || !maybeMade.has(name)) throw error;
    return api.signIn(name, password).catch((failure) => Promise.reject(isTemporary(failure) ? failure : error));
  }
}

/** @type {import("../shell/router.js").Screen} */
export default async function signIn({ path, query, signal }) {
  const next = safeRedirect(query.get("next"));
  if (await currentPlayer()) return signal.aborted ? null : redirect(next);
  const signingUp = path === "/sign-up";
  const title = signingUp ? "Sign up" : "Sign in";
  setTitle(title);

  const name = field(
    "Name",
    { name: "name", autocomplete: "username", autocapitalize: "none", spellcheck: "false", "data-focus": true },
    { hint: signingUp ? "2 to 20 letters or digits, _ or -." : undefined, codes: ["invalid_name", "name_taken"] },
  );
  const password = signingUp ? newPasswordField("Password", "password") : passwordField("Password");

  async function send() {
    const { player } = await (signingUp ? signUp : api.signIn)(name.input.value, password.input.value);
    setPlayer(player);
    if (!signal.aborted) redirect(next);
  }

  /** @param {string} route @param {string} label */
  const tab = (route, label) =>
    h("a", { href: route + location.search, "aria-current": route === path && "page", "data-replace": true }, label);
  return h(
    "div",
    { class: "page narrow" },
    h(
      "div",
      { class: "card stack" },
      h("h1", {}, signingUp ? "Join the race" : "Welcome"),
      h("p", { class: "soft" }, purpose(next, query.has("expired"))),
      h(
        "nav",
        { class: "tabs", "aria-label": "Account" },
        tab("/sign-in", "I have an account"),
        tab("/sign-up", "I am new"),
      ),
      form([name, password], title, send),
    ),
  );
}
