// Shows a new recovery code until the player has saved it.
import { formPage } from "../account/form-page.js";
import { goOn, safeRedirect } from "../account/next.js";
import { setUnsavedCode, unsavedCode, unsavedCodeChanged } from "../online/recovery-code.js";
import { currentPlayer, session } from "../online/session.js";
import { copy } from "../shell/dialog.js";
import { setTitle, SITE_NAME, toast } from "../shell/page.js";
import { navigate, showAgain } from "../shell/router.js";
import { saveFile } from "../shell/save-file.js";
import { button, h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";

/** @param {string} name @param {string} code */
function download(name, code) {
  const lines = [
    `${SITE_NAME} recovery code`,
    "",
    `Name: ${name}`,
    `Code: ${code}`,
    "",
    `It sets a new password, once, at ${location.origin}/recover`,
    "Whoever has it can take the account, so keep it to yourself.",
    "",
  ];
  saveFile(`${SITE_NAME} recovery code for ${name}.txt`, new Blob([lines.join("\n")], { type: "text/plain" }));
}

/** @type {import("../shell/router.js").Screen} */
export default async function recoveryCode({ query, signal }) {
  const next = safeRedirect(query.get("next"));
  const player = await currentPlayer();
  if (signal.aborted) return null;
  const code = unsavedCode();
  // Nobody has asked for the search or the seat that `next` may start.
  if (!player || !code) return navigate(next, { replace: true, navigation: "history" });
  setTitle("Your recovery code");

  function saved() {
    goOn(next);
    setUnsavedCode(null);
  }
  unsavedCodeChanged.on(() => {
    // A change of player has its own word.
    if (session.player?.id !== player.id) return;
    toast("Another tab has made a newer code. Save that one.");
    showAgain();
  }, signal);
  return formPage(
    "Your recovery code",
    h(
      "p",
      { class: "soft" },
      "If you cannot sign in, this code gets you back into ",
      h("b", {}, h("bdi", {}, player.name)),
      ". There is no email to fall back on, so save it now: it is not shown again.",
    ),
    h("p", { class: "code recovery-code", translate: "no" }, code),
    h(
      "div",
      { class: "row even" },
      button([icon("copy"), "Copy"], () => copy("Recovery code", code)),
      button("Download", () => download(player.name, code)),
    ),
    button("I have saved it", saved, "primary"),
    h("p", { class: "fine" }, "It works once. Whoever has it can take your account, so keep it to yourself."),
  );
}
