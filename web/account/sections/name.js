// Changing one's name.
import { accountApi } from "../../net/account-api.js";
import { followCookie } from "../../online/follow-cookie.js";
import { beginSession } from "../../online/session.js";
import { dateAndTime, longDuration } from "../../shell/dates.js";
import { showDialog } from "../../shell/dialog.js";
import { form } from "../../shell/form.js";
import { toast } from "../../shell/page.js";
import { h } from "../../ui/dom.js";
import { changedNameField } from "../name-field.js";
import { section } from "./section.js";

/** @param {import("./section.js").Account} account */
export function nameSection({ player, details, signal }) {
  const period = longDuration(details.rename_every_ms);
  const rules = `You can change it once in ${period}. The old one is held for as long, so that nobody can pose as you.`;
  if (details.rename_in_ms) {
    const when = `The next change is possible from ${dateAndTime(Date.now() + details.rename_in_ms)}.`;
    return section("Name", rules, h("p", {}, when));
  }
  const name = changedNameField();
  async function change() {
    const wanted = name.input.value.trim();
    if (wanted === player.name) return name.setError("That is your name already.");
    const body = `You cannot change it again for ${period}.${details.has_password ? " You sign in with the new one." : ""}`;
    const question = { title: `Change your name to ${wanted}?`, body, no: "Keep mine", yes: "Change it", signal };
    if (!(await showDialog(question))) return;
    const renamed = await accountApi.changeName(player.id, wanted).catch(followCookie);
    toast(`You are now ${renamed.player.name}.`);
    await beginSession(renamed.player);
  }
  const unanswered = "No answer came. Press again: the same name twice counts as one change.";
  return section("Name", rules, form([name], "Change name", change, { kind: "", unanswered }));
}
