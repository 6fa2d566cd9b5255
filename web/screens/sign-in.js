// Signing in and signing up, which then lead to wherever the player was going.
import { api, ApiError, isTemporary } from "../net/api.js";
import { currentBan } from "../online/ban.js";
import { BAN_KEY, beginSession, currentPlayer } from "../online/session.js";
import { field, form, newPasswordField, passwordField } from "../shell/form.js";
import { recall } from "../shell/memory.js";
import { setTitle } from "../shell/page.js";
import { navigate } from "../shell/router.js";
import { onDeviceChange, tabStorage } from "../shell/storage.js";
import { h, setText } from "../ui/dom.js";

/** Only a page of this site: a link must not be able to send a player elsewhere. @param {string | null} next */
const safeRedirect = (next) =>
  next && /^(\/[\w%.-]+)+([?#][!-~]*)?$/.test(next) && !/\/\.\.?\//.test(next) ? next : "/";

/** @param {string} next @param {boolean} expired */
function purpose(next, expired) {
  if (expired && currentBan()) return "A ban has signed you out. You can still practise, learn and watch.";
  if (expired)
    return `Your sign-in has ended. Sign in again to ${next.startsWith("/match/") ? "return to your match" : "go on"}.`;
  if (next.startsWith("/invite/")) return "A friend has invited you. Your match starts as soon as you are in.";
  if (next === "/search")
    return "A ranked match takes a name and a password. Your search starts as soon as you are in.";
  return "Playing people takes a name and a password. It is free, and there is no email.";
}

/** Signs in instead if the name was taken by this player's own earlier try. @param {string} name @param {string} password */
async function signUp(name, password) {
  try {
    return await api.signUp(name, password);
  } catch (error) {
    // A sign-up that was cut short may have made the account.
    if (isTemporary(error)) tabStorage.set("maybe-made", name);
    if (!(error instanceof ApiError) || error.code !== "name_taken" || tabStorage.get("maybe-made") !== name)
      throw error;
    return api.signIn(name, password).catch((failure) => Promise.reject(isTemporary(failure) ? failure : error));
  }
}

/** @type {import("../shell/router.js").Screen} */
export default async function signIn({ path, query, signal, navigation }) {
  const next = safeRedirect(query.get("next"));
  if (await currentPlayer()) return signal.aborted ? null : navigate(next, { replace: true, navigation });
  const signingUp = path === "/sign-up";
  const title = signingUp ? "Sign up" : "Sign in";
  setTitle(title);

  const name = field(
    "Name",
    { name: "name", autocomplete: "username", autocapitalize: "none", spellcheck: "false", "data-focus": true },
    { hint: signingUp ? "2 to 20 letters or digits, _ or -." : undefined, codes: ["invalid_name", "name_taken"] },
  );
  const password = signingUp ? newPasswordField("Password", "password") : passwordField("Password");
  // It survives the change between the two forms, and a reload.
  name.input.value = String(tabStorage.get("typed-name") ?? "");
  name.input.addEventListener("input", () => tabStorage.set("typed-name", name.input.value));

  async function send() {
    const { player } = await (signingUp ? signUp : api.signIn)(name.input.value, password.input.value);
    tabStorage.set("typed-name", null);
    await beginSession(player);
    if (!signal.aborted) navigate(next, { replace: true, memory: recall(next) });
  }
  const unanswered =
    "No answer came, so your account may have been made. Press Sign up again: that is safe either way.";

  const why = h("p", { class: "soft" });
  const explain = () => setText(why, purpose(next, query.has("expired")));
  explain();
  // Only one tab may have been told of the ban.
  onDeviceChange(BAN_KEY, explain, signal);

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
      why,
      h(
        "nav",
        { class: "tabs", "aria-label": "Account" },
        tab("/sign-in", "I have an account"),
        tab("/sign-up", "I am new"),
      ),
      form([name, password], title, send, signingUp ? { unanswered } : {}),
    ),
  );
}
