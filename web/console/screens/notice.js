// The notice that every player sees, and the pause of new matches that may go with it.
import { button, h } from "../../ui/dom.js";
import { api } from "../api.js";
import { confirmChange } from "../parts/change.js";
import { checkLength, choiceField, reasonField, textField } from "../parts/fields.js";
import { form } from "../parts/form.js";
import { callout, card, heading, soft, view } from "../parts/layout.js";
import { showOutcome } from "../parts/outcome.js";
import { quoted } from "../parts/text.js";
import { refresh } from "../router.js";
import { isAdmin } from "../session.js";

/** @import { Notice } from "../types.js" */

/** @param {Notice} notice */
function lift({ pause_matches }) {
  const reason = reasonField({ isOptional: true });
  confirmChange({
    title: "Lift the notice?",
    subject: "notice",
    effects: ["It leaves every player's screen.", pause_matches && "New matches start again."],
    fields: [reason],
    label: "Lift notice",
    send: () => api.liftNotice(reason.value()).then(() => "Lifted the notice."),
  });
}

/** @param {Notice} notice @param {AbortSignal} signal */
function editor(notice, signal) {
  const text = textField(
    "Text",
    { name: "text", value: notice.text, dir: "auto" },
    { hint: "Every player sees this at once, until it is lifted.", check: checkLength },
  );
  const pause = choiceField(
    "New matches",
    "pause",
    [
      ["", "Go on as usual"],
      ["pause", "Pause them. Live matches go on, and the queue keeps its order."],
    ],
    notice.pause_matches ? "pause" : "",
  );
  const reason = reasonField({ isOptional: true });
  async function send() {
    const [wanted, isPaused, why] = [text.value(), Boolean(pause.value()), reason.value()];
    // The form stays on show, so a second press may come after the first is done.
    const { notice: current } = await api.overview();
    if (current.text !== wanted || current.pause_matches !== isPaused) await api.putNotice(wanted, isPaused, why);
    dropDraft();
    if (!signal.aborted) await refresh();
    showOutcome(isPaused ? "The notice is up, and new matches are paused." : "The notice is up.");
  }
  const fields = isAdmin() ? [text, pause, reason] : [text, reason];
  const { root, dropDraft } = form({ fields, label: "Show notice", send, draft: "notice" });
  return card(notice.text ? "Replace it" : "Write one", root);
}

/** @type {import("../types.js").Screen} */
export async function noticeScreen({ signal }) {
  const { notice } = await api.overview();
  const mayChange = isAdmin() || !notice.pause_matches;
  const current = notice.text && [
    callout("", h("p", {}, quoted(notice.text))),
    notice.pause_matches && h("strong", { class: "loss" }, "New matches are paused."),
    mayChange
      ? h(
          "div",
          { class: "row" },
          button("Lift notice…", () => lift(notice)),
        )
      : soft("Only an admin can change or lift a pause."),
  ];
  return view(
    "Notice",
    heading("Notice", "A line above every screen of the game, for maintenance and outages."),
    h(
      "div",
      { class: "columns" },
      card("Now", current || soft("There is no notice, and no pause.")),
      mayChange && editor(notice, signal),
    ),
  );
}
