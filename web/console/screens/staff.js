// Who has which role.
import { capitalize, nameText } from "../../shell/format.js";
import { button, h } from "../../ui/dom.js";
import { api } from "../api.js";
import { confirmChange } from "../parts/change.js";
import { choiceField, reasonField, textField } from "../parts/fields.js";
import { badge, heading, table, view } from "../parts/layout.js";
import { changeRole, roleOutcome, ROLES } from "../parts/roles.js";
import { playerLink } from "../parts/text.js";
import { isAdmin, isMe, recheck } from "../session.js";

/** @param {boolean} isFirst */
function addMember(isFirst) {
  const name = textField("Player name", { name: "name", autocapitalize: "none" }, { codes: ["not_found"] });
  const role = choiceField("Role", "role", ROLES, isFirst ? "admin" : "moderator");
  const reason = reasonField({ isOptional: true });
  async function send() {
    const [chosen, why] = [role.value(), reason.value()];
    const { player } = await api.player(name.value());
    await api.setRole(player.id, chosen, why);
    if (isMe(player.id)) await recheck();
    return roleOutcome(player, chosen);
  }
  confirmChange({
    title: "Add to the staff",
    subject: "staff",
    effects: ["They sign up in the game first, and then use that name and password here."],
    fields: [name, role, reason],
    label: "Give role",
    send,
  });
}

/** @type {import("../types.js").Screen} */
export async function staffScreen() {
  const { staff } = await api.staff();
  const rows = staff.map((member) => {
    const label = ["Change or remove", h("span", { class: "sr-only" }, " ", nameText(member))];
    const cells = [
      [playerLink(member), isMe(member.id) && " (you)"],
      [capitalize(member.role), " ", member.banned && badge("Banned", "bad")],
    ];
    return isAdmin() ? [...cells, button(label, () => changeRole(member, member.role), "small")] : cells;
  });
  const columns = ["Name", "Role", ...(isAdmin() ? ["Access"] : [])];
  const add = isAdmin() && button("Add a member…", () => addMember(!staff.length), "primary");
  return view(
    "Staff",
    heading("Staff", "Players with a role. Only an admin can give or end one.", add),
    h(
      "div",
      { class: "card" },
      table(columns, rows, "Nobody has a role yet. Add yourself as an admin, then sign in by name."),
    ),
  );
}
