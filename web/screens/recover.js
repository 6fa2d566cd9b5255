// A forgotten password: the recovery code sets a new one.
import { enter } from "../account/enter.js";
import { formPage } from "../account/form-page.js";
import { nameField } from "../account/name-field.js";
import { recover, warnIfCodeWasLost } from "../account/new-password.js";
import { safeRedirect } from "../account/next.js";
import { siteLinks } from "../account/site.js";
import { currentPlayer } from "../online/session.js";
import { field, form, newPasswordField } from "../shell/form.js";
import { setTitle } from "../shell/page.js";
import { navigate, withNext } from "../shell/router.js";
import { h } from "../ui/dom.js";

const codeField = () =>
  field(
    "Recovery code",
    { name: "recovery_code", class: "code", autocomplete: "off", autocapitalize: "characters", spellcheck: "false" },
    { hint: "In any case, with or without its dashes.", codes: ["bad_credentials"] },
  );

/** @type {import("../shell/router.js").Screen} */
export default async function recovery({ query, signal, navigation }) {
  const next = safeRedirect(query.get("next"));
  const player = await currentPlayer();
  if (signal.aborted) return null;
  if (player && !player.guest) {
    warnIfCodeWasLost(player);
    return navigate(next, { replace: true, navigation });
  }
  setTitle("Recover your account");
  const fields = [nameField({ isNew: false }), codeField(), newPasswordField("New password", "new_password")];
  const [name, code, password] = fields.map(({ input }) => input);
  const send = async () => enter(await recover(name.value, code.value, password.value), next, signal);
  const unanswered = "No answer came, so the new password may be in force. Press again: that is safe either way.";
  return formPage(
    "Recover your account",
    h("p", { class: "soft" }, "The code that you saved sets a new password, and signs you out everywhere else."),
    player && h("p", { class: "note warning" }, `The matches that you played as ${player.name} stay behind.`),
    form(fields, "Set the new password", send, { unanswered }),
    h("p", { class: "fine" }, "Without the code, only a linked sign-in or the site's staff can let you in."),
    h("p", { class: "aside" }, h("a", { href: withNext("/sign-in", next) }, "Back to sign-in")),
    siteLinks(),
  );
}
