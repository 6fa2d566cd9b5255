// The rematch on a result card. One place always means yes and another no, whatever arrives under a finger.
import { sentence } from "../shell/format.js";
import { play } from "../shell/sound.js";
import { button, h, setText } from "../ui/dom.js";
import { dropRematch, isOffering, offerRematch, rematch, rematchChanged } from "./rematch.js";
import { isPaused, noticeChanged } from "./service-notice.js";

/** @param {typeof rematch.state} state @param {string} opponent */
function statusText(state, opponent) {
  if (isPaused) return "New matches are paused, and rematches with them.";
  if (!state) return "A rematch is friendly, with the seats swapped.";
  return {
    sending: "Asking for a rematch…",
    offered: `Waiting for ${opponent} to accept…`,
    received: `${opponent} offers a friendly rematch.`,
    absent: `${opponent} has left. The offer stands for a moment.`,
    declined: `${opponent} declined the rematch.`,
    withdrawn: `${opponent} withdrew the offer.`,
    left: `${opponent} has left.`,
    moved_on: `${opponent} has gone on to another match.`,
    ended: "The offer has ended.",
    refused: sentence(rematch.refusal),
  }[state];
}

/** @param {string} id @param {string} opponent @param {AbortSignal} signal */
export function rematchControls(id, opponent, signal) {
  const yes = button("Rematch", () => isPaused || offerRematch(id), "rematch");
  const no = button("Withdraw", dropRematch, "small");
  const text = h("p", { role: "status" });
  const status = h("div", { class: "rematch-status" }, text, no);
  const currentState = () => (rematch.match === id ? rematch.state : null);

  function render() {
    const state = currentState();
    const isReceived = state === "received";
    const isOffered = state !== null && isOffering();
    setText(yes, isReceived ? "Accept" : "Rematch");
    yes.ariaPressed = isOffered ? "true" : null;
    yes.ariaDisabled = isPaused ? "true" : null;
    yes.classList.toggle("primary", isReceived);
    setText(no, isReceived ? "Decline" : "Withdraw");
    no.hidden = !isReceived && !isOffered;
    setText(text, statusText(state, opponent));
    text.className = state || isPaused ? "" : "soft";
  }
  render();
  rematchChanged.on(() => {
    render();
    if (currentState() === "received") play("start");
  }, signal);
  noticeChanged.on(render, signal);
  return { button: yes, status };
}
