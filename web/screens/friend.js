// Play a friend: makes an invitation, shows its link, and waits.
import { guestEntry } from "../account/guest-entry.js";
import { loadWaysIn } from "../account/site.js";
import { waitingPawns } from "../board/pieces.js";
import { invitation, invitationChanged, invite, withdrawInvitation } from "../online/invitation.js";
import { cancelSearch, isSearching } from "../online/search.js";
import { isPaused, noticeChanged } from "../online/service-notice.js";
import { currentPlayer, messages, session } from "../online/session.js";
import { copy } from "../shell/dialog.js";
import { every } from "../shell/emitter.js";
import { plural, sentence } from "../shell/format.js";
import { cardPage, messagePage, setTitle, SITE_NAME } from "../shell/page.js";
import { navigate, preload, redirect, signInFirst } from "../shell/router.js";
import { button, h, linkButton, setText } from "../ui/dom.js";
import { icon } from "../ui/icons.js";

const TICK_MS = 3000;

function searchInTheWay() {
  function inviteInstead() {
    cancelSearch();
    navigate("/friend");
  }
  return messagePage(
    "You are searching",
    "A friend who opened your invitation would take you out of the search for a ranked match.",
    button("Stop it and invite", inviteInstead, "primary"),
    linkButton("Keep searching", "/search"),
  );
}

/** @param {AbortSignal} signal */
async function visitorPage(signal) {
  const { guests } = await loadWaysIn();
  if (signal.aborted) return null;
  if (!guests) return signInFirst();
  const text =
    "You get a link to send, and the match starts when your friend opens it. Neither of you needs an account.";
  return guestEntry({ picture: waitingPawns(), title: "Play a friend", text, label: "Invite as a guest" }, signal);
}

function validityText() {
  if (invitation.pending === "uninvite") return "Withdrawing your invitation…";
  if (invitation.refusal) return sentence(invitation.refusal);
  if (!invitation.id) return "Making your link…";
  if (isPaused) return "New matches are paused. Your friend can join when the pause ends.";
  return `It works once, for the next ${plural(Math.ceil((invitation.expiresAt - Date.now()) / 60_000), "minute")}.`;
}

/** @type {import("../shell/router.js").Screen} */
export default async function friend({ signal, navigation }) {
  const player = await currentPlayer();
  if (signal.aborted) return null;
  if (!player) return visitorPage(signal);
  if (session.match) return redirect(`/match/${session.match}`);
  // Only the socket says whether another tab is searching.
  const mustWait = !invitation.id && session.connection !== "open";
  if (navigation === "history") {
    if (!invitation.id) return redirect("/");
  } else if (isSearching() && !invitation.id) return searchInTheWay();
  else if (mustWait) messages.on(({ type }) => type === "hello" && navigate("/friend"), signal);
  else invite(signal);
  setTitle("Play a friend");
  preload("/match/any");

  /** @type {HTMLInputElement} */
  const link = h("input", { readonly: true, "aria-label": "Invitation link", onfocus: () => link.select() });
  const validity = h("p", { class: "fine", role: "status" });
  const copyButton = button([icon("copy"), "Copy link"], () => copy("Link", link.value), "primary");
  const shareButton = button("Share", () => navigator.share({ url: link.value }).catch(() => {}));

  function render() {
    const { id, pending, refusal } = invitation;
    if (!id && !pending && !refusal && !session.match && !mustWait) return void redirect("/");
    const url = id ? `${location.origin}/invite/${id}` : "";
    if (link.value !== url) link.value = url;
    copyButton.disabled = shareButton.disabled = !id || pending === "uninvite";
    setText(validity, validityText());
  }
  render();
  invitationChanged.on(render, signal);
  noticeChanged.on(render, signal);
  every(TICK_MS, render, signal);

  const withdrawButton = button("Withdraw", mustWait ? () => redirect("/") : withdrawInvitation);
  return cardPage(
    waitingPawns(),
    "Play a friend",
    h(
      "p",
      { class: "soft" },
      `Send this link and keep ${SITE_NAME} open. The match starts when your friend opens it, and changes no rating.`,
    ),
    link,
    validity,
    h("div", { class: "row" }, copyButton, "share" in navigator && shareButton, withdrawButton),
  );
}
