// Downloading one's own data.
import { accountApi } from "../../net/account-api.js";
import { ApiError } from "../../net/api.js";
import { followCookie } from "../../online/follow-cookie.js";
import { form } from "../../shell/form.js";
import { failureText } from "../../shell/format.js";
import { SITE_NAME, toast } from "../../shell/page.js";
import { saveFile } from "../../shell/save-file.js";
import { h, setText } from "../../ui/dom.js";
import { section } from "./section.js";

/** @param {import("./section.js").Account} account */
export function dataSection({ player, signal }) {
  const status = h("p", { class: "fine", role: "status" });
  async function download() {
    setText(status, "Collecting it. A long history takes a while.");
    try {
      // Read whole before it is saved, so that a download which breaks off leaves no half of a file.
      const content = await accountApi.exportData(player.id).catch(followCookie);
      saveFile(`${SITE_NAME} data of ${player.name}.json`, content);
      setText(status, "It is in your downloads.");
    } catch (error) {
      setText(status, "");
      if (signal.aborted && error instanceof ApiError) toast(`Your data was not downloaded. ${failureText(error)}`);
      throw error;
    }
  }
  const unanswered = "The download broke off, and nothing was saved. Check your connection, and press again.";
  const text = "Your profile, your matches with their records, your blocks and the reports that you made, as JSON.";
  return section("Your data", text, form([], "Download my data", download, { kind: "", unanswered }), status);
}
