// The providers that sign in to the account: linking and unlinking.
import { accountApi } from "../../net/account-api.js";
import { ApiError } from "../../net/api.js";
import { followCookie } from "../../online/follow-cookie.js";
import { dateAndTime } from "../../shell/dates.js";
import { showDialog } from "../../shell/dialog.js";
import { failureText } from "../../shell/format.js";
import { toast } from "../../shell/page.js";
import { showAgain } from "../../shell/router.js";
import { button, h, setText } from "../../ui/dom.js";
import { confirmInDialog } from "../confirmation.js";
import { goToProvider } from "../providers.js";
import { section } from "./section.js";

/** @import { AccountDetails, Provider } from "../../net/account-api.js" */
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
function linkedRow({ player, providers, signal }, { provider, label, linked_at }, problem) {
  async function unlink() {
    setText(problem, "");
    const body = "It will no longer sign you in to this account.";
    if (!(await showDialog({ title: `Unlink ${label}?`, body, no: "Keep it", yes: "Unlink", signal }))) return;
    try {
      await accountApi.unlink(player.id, provider).catch(followCookie);
      toast(`${label} is unlinked.`);
      if (!signal.aborted) showAgain();
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      setText(problem, failureText(error));
    }
  }
  const isOffered = providers.some(({ id }) => id === provider);
  const state = isOffered ? `Linked on ${dateAndTime(linked_at)}` : "This site no longer offers it";
  return row(label, state, "Unlink", unlink);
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
