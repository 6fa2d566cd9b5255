// Giving, changing and ending a role.
import { nameText } from "../../shell/format.js";
import { api } from "../api.js";
import { isMe, recheck } from "../session.js";
import { confirmChange } from "./change.js";
import { choiceField, reasonField } from "./fields.js";
import { words } from "./text.js";

/** @import { Named, Role } from "../types.js" */

/** @type {[Role, string][]} */
export const ROLES = [
  ["moderator", "Moderator: reports, bans, names, deletion, single matches, refunds and notices"],
  ["admin", "Admin: also roles, passwords, outages, pauses and a lost store"],
];

/** @param {Named} player @param {string} role Empty for none. */
export const roleOutcome = (player, role) =>
  role ? words`${nameText(player)} now has the role ${role}.` : words`${nameText(player)} is not on the staff now.`;

/** @param {Named} player @param {Role | null} current */
export function changeRole(player, current) {
  const role = choiceField("Role", "role", [...ROLES, ["", "None: not on the staff"]], current ?? "");
  const reason = reasonField({ isOptional: true });
  async function send() {
    const chosen = role.value();
    await api.setRole(player.id, chosen || null, reason.value());
    if (isMe(player.id)) await recheck();
    return roleOutcome(player, chosen);
  }
  confirmChange({
    title: "Change the role",
    subject: player.id,
    effects: [
      words`It applies to ${nameText(player)} at once, in consoles that are open too.`,
      isMe(player.id) && "This is your own role. Only another admin, or ops.token, can give it back.",
    ],
    fields: [role, reason],
    label: "Save role",
    send,
  });
}
