// Play a friend: makes an invitation, shows its link, and waits.
import { waitingPawns } from "../board/pieces.js";
import { isBusy } from "../net/retry.js";
import { Resender } from "../online/resender.js";
import { messages, session, socket, currentPlayer } from "../online/session.js";
import { copy } from "../shell/dialog.js";
import { every } from "../shell/emitter.js";
import { plural, sentence } from "../shell/format.js";
import { cardPage, setTitle, toast } from "../shell/page.js";
import { preload, redirect, signInFirst } from "../shell/router.js";
import { button, h, setText } from "../ui/dom.js";
import { icon } from "../ui/icons.js";

const TICK_MS = 3000;

/** @type {import("../shell/router.js").Screen} */
export default async function friend({ signal }) {
  const player = await currentPlayer();
  if (signal.aborted) return null;
  if (!player) return signInFirst();
  if (session.match) return redirect(`/match/${session.match}`);
  setTitle("Play a friend");
  preload("/match/any");

  /** What the server has yet to answer. @type {"invite" | "uninvite" | null} */
  let pending = "invite";
  const resender = new Resender({
    unanswered: () => pending && { type: pending },
    send: (message) => socket.send(message),
  });
  signal.addEventListener("abort", () => resender.stop());
  let expires = 0;
  /** @type {HTMLInputElement} */
  const link = h("input", { readonly: true, "aria-label": "Invitation link", onfocus: () => link.select() });
  const validity = h("p", { class: "fine" }, "Making your link…");
  const copyButton = button([icon("copy"), "Copy link"], () => copy("Link", link.value), "primary");
  const shareButton = button("Share", () => navigator.share({ url: link.value }).catch(() => {}));
  copyButton.disabled = shareButton.disabled = true;

  function tick() {
    if (pending) return;
    const minutes = Math.ceil((expires - Date.now()) / 60_000);
    if (minutes > 0) return setText(validity, `It works once, for the next ${plural(minutes, "minute")}.`);
    toast("Your invitation has expired.");
    redirect("/");
  }

  function withdraw() {
    pending = "uninvite";
    resender.update();
  }

  messages.on((message) => {
    if (message.type === "invited" && pending !== "uninvite") {
      pending = null;
      expires = Date.now() + message.expires_in_ms;
      link.value = `${location.origin}/invite/${message.invite}`;
      copyButton.disabled = shareButton.disabled = false;
      tick();
    } else if (message.type === "uninvited") {
      toast("The invitation is withdrawn.");
      redirect("/");
    } else if (message.type === "refused" && (!message.match || message.code === "already_playing")) {
      if (!isBusy(message)) setText(validity, sentence(message.message));
    }
  }, signal);
  // A listener of its own, which does not run if the one above has left the screen.
  messages.on((message) => resender.handleMessage(message), signal);
  resender.update();
  every(TICK_MS, tick, signal);

  return cardPage(
    waitingPawns(),
    "Play a friend",
    h(
      "p",
      { class: "soft" },
      "Send this link and keep Barricade open. The match starts when your friend opens it, and changes no rating.",
    ),
    link,
    validity,
    h("div", { class: "row" }, copyButton, "share" in navigator && shareButton, button("Withdraw", withdraw)),
  );
}
