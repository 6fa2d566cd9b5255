// Signing out, here or everywhere.
import { accountApi } from "../../net/account-api.js";
import { ApiError } from "../../net/api.js";
import { followCookie } from "../../online/follow-cookie.js";
import { unsavedCode } from "../../online/recovery-code.js";
import { endSession, session } from "../../online/session.js";
import { showDialog } from "../../shell/dialog.js";
import { failureText } from "../../shell/format.js";
import { toast } from "../../shell/page.js";
import { redirect } from "../../shell/router.js";
import { button } from "../../ui/dom.js";
import { section } from "./section.js";

/** @import { Account } from "./section.js" */

/** What the player would lose. @param {Account} account */
const warnings = ({ player }) => [
  player.guest && "A guest cannot sign in again, so your matches would be yours no longer. Sign up to keep them.",
  unsavedCode() && "You have not saved your recovery code, and it is not shown again.",
  session.match && "You are in a match, and will forfeit it if you stay away.",
];

/**
 * It asks first, if there is anything to say.
 * @param {Account} account @param {{label: string, title: string, effect?: string}} words
 * @param {(player: string) => Promise<unknown>} request
 */
function leaveButton(account, { label, title, effect }, request) {
  const { player, signal } = account;
  async function leave() {
    const body = [effect, ...warnings(account)].filter(Boolean).join(" ");
    const yes = player.guest ? "Sign out for good" : label;
    if (body && !(await showDialog({ title, body, no: "Stay", yes, signal }))) return;
    try {
      await endSession(() => request(player.id)).catch(followCookie);
      redirect("/");
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      toast(`You are not signed out. ${failureText(error)}`);
    }
  }
  const root = button(label, async () => {
    if (root.ariaBusy) return;
    root.ariaBusy = "true";
    await leave().finally(() => (root.ariaBusy = null));
  });
  return root;
}

/** @param {Account} account */
export const signOutButton = (account) =>
  leaveButton(account, { label: "Sign out", title: `Sign out as ${account.player.name}?` }, accountApi.signOut);

/** @param {Account} account */
export function devicesSection(account) {
  const effect = "Every browser and program is signed out, this one too.";
  const words = { label: "Sign out everywhere", title: "Sign out everywhere?", effect };
  const text = "If you stayed signed in on a device that is lost, or not yours.";
  return section("Your devices", text, leaveButton(account, words, accountApi.signOutEverywhere));
}
