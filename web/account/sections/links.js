// The providers that sign in to the account: linking and unlinking.
import { accountApi } from "../../net/account-api.js";
import { dateAndTime } from "../../shell/dates.js";
import { toast } from "../../shell/page.js";
import { showAgain } from "../../shell/router.js";
import { button, h, setText } from "../../ui/dom.js";
import { confirmInDialog } from "../confirmation.js";
import { goToProvider } from "../providers.js";
import { section } from "./section.js";

/** @import { AccountDetails, Confirmation, Provider } from "../../net/account-api.js" */
/** @import { Account } from "./section.js" */

const LINKED_TASK = "linked";

/** @param {string} label @param {string} state @param {string} action @param {() => unknown} press */
function row(label, state, action, press) {
  const control = button(action, press, "small");
  control.ariaLabel = `${action} ${label}`;
  return h("li", {}, h("div", {}, h("b", {}, label), h("p", { class: "fine" }, state)), control);
}

/** @param {Account} account @param {Provider} provider */
function unlinkedRow(account, provider) {
  const task = `link-${provider.id}`;
  const next = `/account?task=${LINKED_TASK}`;
  const ask = () =>
    confirmInDialog(account, `Link ${provider.label}`, "Whoever you sign in as there can then enter this account.", {
      task,
      label: "Continue",
      send: (password, signal) => goToProvider({ provider, purpose: "link", next }, signal, password),
    });
  if (account.resumed === task) ask();
  return row(provider.label, "Not linked", "Link", ask);
}

/** @param {Account} account @param {AccountDetails["links"][number]} link @param {HTMLElement} problem */
function linkedRow(account, { provider, label, linked_at }, problem) {
  const { player, details, providers, signal } = account;
  /** @param {string} id */
  const isOffered = (id) => providers.some((each) => each.id === id);
  const state = isOffered(provider) ? `Linked on ${dateAndTime(linked_at)}` : "This site no longer offers it";
  // The server would refuse too, but only after a trip to the provider.
  if (!details.has_password && !details.links.some((link) => link.provider !== provider && isOffered(link.provider)))
    return row(label, state, "Unlink", () => setText(problem, "This is your only way to sign in. Add another first."));

  /** @param {Confirmation} password */
  async function send(password) {
    await accountApi.unlink(player.id, provider, password);
    toast(`${label} is unlinked.`);
    if (!signal.aborted) showAgain();
  }
  const task = `unlink-${provider}`;
  const effect = "It will no longer sign you in, and every other device is signed out.";
  const options = { kind: "danger", unanswered: "No answer came. Press again: that is safe either way." };
  const ask = () => confirmInDialog(account, `Unlink ${label}?`, effect, { task, label: "Unlink", send, options });
  if (account.resumed === task) ask();
  return row(label, state, "Unlink", ask);
}

/** @param {Account} account */
export function linksSection(account) {
  const { links } = account.details;
  const unlinked = account.providers.filter(({ id }) => !links.some(({ provider }) => provider === id));
  if (!links.length && !unlinked.length) return null;
  const problem = h("p", { class: "error", role: "alert" });
  const rows = [
    ...links.map((link) => linkedRow(account, link, problem)),
    ...unlinked.map((provider) => unlinkedRow(account, provider)),
  ];
  const text = "Each one that you link is a way into this account. The last way in cannot be unlinked.";
  const card = section("Linked sign-ins", text, h("ul", { class: "rows links" }, rows), problem);
  card.toggleAttribute("data-reveal", account.resumed === LINKED_TASK);
  return card;
}
