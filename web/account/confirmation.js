// Proof that it is the owner who changes an account: the password, or a fresh sign-in with a linked provider.
import { ApiError } from "../net/api.js";
import { followCookie } from "../online/follow-cookie.js";
import { openDialog } from "../shell/dialog.js";
import { form, passwordField } from "../shell/form.js";
import { toast } from "../shell/page.js";
import { showAgain } from "../shell/router.js";
import { button, h } from "../ui/dom.js";
import { providerButtons } from "./providers.js";

/** @import { Confirmation } from "../net/account-api.js" */
/** @import { Account } from "./sections/section.js" */
/**
 * @typedef {object} Change
 * @property {string} task Names it in the address that a provider's confirmation returns to.
 * @property {string} label Its button's.
 * @property {(password: Confirmation) => Promise<unknown>} send
 * @property {string} [passwordLabel]
 * @property {Parameters<typeof form>[0]} [fields]
 * @property {Parameters<typeof form>[3]} [options]
 */

/** @param {Account} account */
const isConfirmed = ({ confirmedUntil }) => confirmedUntil > Date.now();

/** Nothing, if the site offers none of the account's providers. @param {Account} account @param {string} task */
function confirmButtons({ details, providers, signal }, task) {
  const linked = providers.filter(({ id }) => details.links.some(({ provider }) => provider === id));
  const next = `/account?${new URLSearchParams({ task })}`;
  return linked.length ? providerButtons(linked, { purpose: "confirm", next }, signal) : null;
}

/** The way round a password that its owner has forgotten, if there is one. @param {Account} account @param {string} task */
export function confirmInstead(account, task) {
  const buttons = account.details.has_password && !isConfirmed(account) && confirmButtons(account, task);
  return buttons && h("details", {}, h("summary", {}, "Forgot the current one?"), buttons);
}

/** The change's form, or the step that must come before it. @param {Account} account @param {Change} change */
export function confirmedForm(account, { task, label, send, passwordLabel = "Your password", fields = [], options }) {
  if (!account.details.has_password && !isConfirmed(account)) {
    const buttons = confirmButtons(account, task);
    const text = buttons
      ? "First sign in again, to show that it is you. You come back here."
      : "This needs a password or a linked sign-in, and the account has neither. Ask the site's staff.";
    const cancel = options?.cancel && h("div", { class: "row end" }, options.cancel);
    return h("div", { class: "stack" }, h("p", {}, text), buttons, cancel);
  }
  const password = isConfirmed(account) ? null : passwordField(passwordLabel);
  async function sendConfirmed() {
    try {
      await send(password?.input.value).catch(followCookie);
    } catch (error) {
      if (!(error instanceof ApiError) || error.code !== "fresh_sign_in_required") throw error;
      toast("That took too long. Show again that it is you.");
      if (!account.signal.aborted) showAgain();
    }
  }
  const root = form(password ? [password, ...fields] : fields, label, sendConfirmed, options);
  // Password managers need the name in the form to know whose password this is.
  root.prepend(h("input", { name: "name", autocomplete: "username", value: account.player.name, hidden: true }));
  return root;
}

/**
 * The same in a dialog. Closing it aborts the signal that `send` is given.
 * @param {Account} account @param {string} title @param {string} text
 * @param {Omit<Change, "send"> & {send: (password: Confirmation, signal: AbortSignal) => Promise<unknown>}} change
 */
export function confirmInDialog(account, title, text, change) {
  const open = new AbortController();
  const body = confirmedForm(
    { ...account, signal: open.signal },
    {
      ...change,
      send: (password) => change.send(password, open.signal),
      options: { ...change.options, cancel: button("Cancel", () => dialog.close()) },
    },
  );
  const dialog = openDialog(title, [h("p", { class: "soft" }, text), body], account.signal);
  dialog.addEventListener("close", () => open.abort());
}
