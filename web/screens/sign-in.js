// Signing in and signing up, which then lead to wherever the player was going. A guest who signs up keeps their history.
import { enter } from "../account/enter.js";
import { formPage } from "../account/form-page.js";
import { nameField } from "../account/name-field.js";
import { claim, signUp, warnIfCodeWasLost } from "../account/new-password.js";
import { safeRedirect } from "../account/next.js";
import { providerButtons } from "../account/providers.js";
import { loadWaysIn, PASSWORDS_ONLY, siteLinks } from "../account/site.js";
import { accountApi } from "../net/account-api.js";
import { isTemporary, keepTrying } from "../net/api.js";
import { onAccountRevised } from "../online/account-messages.js";
import { currentBan } from "../online/ban.js";
import { BAN_KEY, currentPlayer, session } from "../online/session.js";
import { form, newPasswordField, passwordField } from "../shell/form.js";
import { setTitle, SITE_NAME } from "../shell/page.js";
import { navigate, showAgain, withNext } from "../shell/router.js";
import { onDeviceChange } from "../shell/storage.js";
import { fill, h, setText } from "../ui/dom.js";

/** @import { WaysIn } from "../account/site.js" */
/** @import { Player } from "../net/protocol.js" */
/** @typedef {{signingUp: boolean, guest: Player | null, next: string, signal: AbortSignal}} Visit */

/** @param {Visit} visit @param {boolean} expired */
function purpose({ signingUp, guest, next }, expired) {
  if (expired && currentBan()) return "A ban has signed you out. You can still practise, learn and watch.";
  if (expired)
    return `Your sign-in has ended. Sign in again to ${next.startsWith("/match/") ? "return to your match" : "go on"}.`;
  if (next.startsWith("/invite/")) return "A friend has invited you. Your match starts as soon as you are in.";
  if (next === "/search") return "A ranked match takes an account. Your search starts as soon as you are in.";
  if (guest && signingUp) return "An account opens ranked matches and the ladders, on any device. It is free.";
  return "An account keeps your matches and your rating. It is free, and there is no email.";
}

/** What becomes of the guest. @param {Player} guest @param {boolean} signingUp */
function guestNote({ name }, signingUp) {
  if (signingUp) return h("p", { class: "note" }, `The matches that you played as ${name} stay yours.`);
  const live = session.match ? ", and you forfeit the one under way" : "";
  const text = `The matches that you played as ${name} stay behind if you sign in${live}. A new account keeps them.`;
  return h("p", { class: "note warning" }, text);
}

/** @param {Visit} visit */
function passwordForm({ signingUp, guest, next, signal }) {
  const name = nameField({ isNew: signingUp });
  const password = signingUp ? newPasswordField("Password", "password") : passwordField("Password");
  const request = !signingUp ? accountApi.signIn : guest ? claim.bind(null, guest.id) : signUp;
  /** While it is so, a claim that the session tells of may be this form's own, which still has a code to show. */
  let awaitsAnswer = false;
  onAccountRevised(() => awaitsAnswer || showAgain(), signal);

  async function send() {
    awaitsAnswer = true;
    try {
      await enter(await request(name.input.value, password.input.value), next, signal);
    } catch (error) {
      awaitsAnswer = isTemporary(error);
      if (guest && !session.player?.guest && !awaitsAnswer && !signal.aborted) showAgain();
      throw error;
    }
  }
  if (!signingUp) {
    const forgot = h("a", { href: withNext("/recover", next) }, "Forgot your password?");
    return [form([name, password], "Sign in", send), h("p", { class: "aside" }, forgot)];
  }
  const unanswered =
    "No answer came, so your account may have been made. Press Sign up again: that is safe either way.";
  return [form([name, password], "Sign up", send, { unanswered })];
}

/** @param {WaysIn} waysIn @param {Visit} visit */
function providerChoice({ providers, password_sign_up: isOpen }, { signingUp, guest, next, signal }) {
  if (!providers.length) return [];
  const buttons = providerButtons(
    providers,
    { purpose: "sign_in", next },
    signal,
    !isOpen && signingUp ? "primary" : "",
  );
  const caution = "If that sign-in has an account here already, you enter it, and the guest's matches stay behind.";
  return [buttons, guest && signingUp && h("p", { class: "fine" }, caution)];
}

const divider = () => h("p", { class: "divider" }, "or");

/** @param {WaysIn} waysIn @param {Visit} visit */
function choices(waysIn, visit) {
  const providers = providerChoice(waysIn, visit);
  const or = providers.length > 0 && divider();
  if (waysIn.password_sign_up) return [...passwordForm(visit), or, ...providers];
  // Where only providers make accounts, most members have no password.
  if (!visit.signingUp) return [...providers, or, ...passwordForm(visit)];
  onAccountRevised(showAgain, visit.signal);
  return providers.length ? providers : [h("p", {}, "This site takes no new accounts just now.")];
}

/** The password form does not wait for a server that is too busy to list its providers. @param {Visit} visit */
function lateProviders(visit) {
  const root = h("div", { class: "stack", hidden: true });
  async function load() {
    const providers = providerChoice(await loadWaysIn(), visit);
    fill(root, divider(), providers);
    root.hidden = !providers.length;
  }
  keepTrying(load, visit.signal).catch(() => {});
  return root;
}

/** @type {import("../shell/router.js").Screen} */
export default async function signIn({ path, query, signal, navigation }) {
  const next = safeRedirect(query.get("next"));
  const [player, waysIn] = await Promise.all([currentPlayer(), loadWaysIn().catch(() => null)]);
  if (signal.aborted) return null;
  if (player && !player.guest) {
    warnIfCodeWasLost(player);
    return navigate(next, { replace: true, navigation });
  }
  const signingUp = path === "/sign-up";
  const visit = { signingUp, guest: player, next, signal };
  setTitle(signingUp ? "Sign up" : "Sign in");

  const why = h("p", { class: "soft" });
  const explain = () => setText(why, purpose(visit, query.has("expired")));
  explain();
  // Only one tab may have been told of the ban.
  onDeviceChange(BAN_KEY, explain, signal);

  /** @param {string} route @param {string} label */
  const tab = (route, label) =>
    h("a", { href: route + location.search, "aria-current": route === path && "page", "data-replace": true }, label);
  return formPage(
    signingUp ? "Join the race" : `Welcome to ${SITE_NAME}`,
    why,
    h(
      "nav",
      { class: "tabs", "aria-label": "Account" },
      tab("/sign-in", "I have an account"),
      tab("/sign-up", "I am new"),
    ),
    player && guestNote(player, signingUp),
    choices(waysIn ?? PASSWORDS_ONLY, visit),
    !waysIn && lateProviders(visit),
    signingUp && siteLinks(),
  );
}
