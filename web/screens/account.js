// One's own account. Each card is a file of account/sections/.
import { blocksSection } from "../account/sections/blocks.js";
import { dataSection } from "../account/sections/data.js";
import { deletionSection } from "../account/sections/deletion.js";
import { guestSection } from "../account/sections/guest.js";
import { linksSection } from "../account/sections/links.js";
import { nameSection } from "../account/sections/name.js";
import { passwordSection } from "../account/sections/password.js";
import { recoverySection } from "../account/sections/recovery.js";
import { section } from "../account/sections/section.js";
import { devicesSection, signOutButton } from "../account/sections/sign-out.js";
import { loadWaysIn } from "../account/site.js";
import { accountApi } from "../net/account-api.js";
import { ApiError } from "../net/api.js";
import { onAccountRevised } from "../online/account-messages.js";
import { followCookie } from "../online/follow-cookie.js";
import { currentPlayer, session } from "../online/session.js";
import { nameText } from "../shell/format.js";
import { notificationOffer } from "../shell/notification-offer.js";
import { setTitle } from "../shell/page.js";
import { replaceUrl, showAgain, signInFirst } from "../shell/router.js";
import { h } from "../ui/dom.js";

/** @import { Account } from "../account/sections/section.js" */

/** What a node of the first release would say, if it had the route. @type {Account["details"]} */
const FIRST_RELEASE = {
  state: "member",
  has_password: true,
  may_have_password: true,
  recovery_code_made_at: null,
  links: [],
  rename_in_ms: 0,
  rename_every_ms: 0,
  confirmed_for_ms: 0,
  guest_idle_ms: 0,
};

/** @param {string} id */
const loadDetails = (id) =>
  accountApi
    .details(id)
    .catch((error) => (error instanceof ApiError && error.status === 404 ? FIRST_RELEASE : followCookie(error)));

const notificationsSection = () => section("Notifications", null, notificationOffer());

/** @param {Account} account @returns {((account: Account) => HTMLElement | null)[]} */
function sectionsFor({ player, details }) {
  const shared = [notificationsSection, blocksSection];
  if (player.guest) return [guestSection, ...shared, dataSection, deletionSection];
  if (details === FIRST_RELEASE) return [passwordSection, ...shared, deletionSection];
  const waysIn = [passwordSection, recoverySection, linksSection, devicesSection];
  return [nameSection, ...waysIn, ...shared, dataSection, deletionSection];
}

/** @type {import("../shell/router.js").Screen} */
export default async function accountScreen({ path, query, signal }) {
  const asked = await currentPlayer();
  if (signal.aborted) return null;
  if (!asked) return signInFirst();
  const [details, { providers }] = await Promise.all([loadDetails(asked.id), loadWaysIn()]);
  if (signal.aborted) return null;
  const player = session.player ?? asked;
  setTitle("Account");
  onAccountRevised(() => session.player?.name === player.name || showAgain(), signal);
  // A reload must not take the task up again.
  if (query.has("task")) replaceUrl(path);
  const confirmedUntil = details.confirmed_for_ms && Date.now() + details.confirmed_for_ms;
  const account = { player, details, providers, confirmedUntil, resumed: query.get("task"), signal };
  return h(
    "div",
    { class: "page narrow" },
    h(
      "div",
      { class: "row apart" },
      h(
        "div",
        {},
        h("h1", {}, "Account"),
        h("p", { class: "soft" }, player.guest ? "Playing as " : "Signed in as ", nameText(player)),
      ),
      signOutButton(account),
    ),
    sectionsFor(account).map((draw) => draw(account)),
  );
}
