// What the player has under way or waiting for them, other than on the screen that shows it.
import { clock, nameOf, signed } from "../shell/format.js";
import { isAtWayIn, navigate, withNext } from "../shell/router.js";
import { button, linkButton } from "../ui/dom.js";
import { iconButton } from "../ui/icons.js";
import { invitation, invitationChanged, withdrawInvitation } from "./invitation.js";
import { forfeitWarning, ownMatchChanged, storedMatch, unsentText } from "./own-match.js";
import { CODE_PATH, unsavedCode, unsavedCodeChanged } from "./recovery-code.js";
import { dropRematch, isOffering, rematch, rematchChanged } from "./rematch.js";
import { delayed, delayedChanged } from "./resender.js";
import { reasonName, resultText } from "./result-text.js";
import { dismissResult, markResultSeen, unseenResult, unseenResultChanged } from "./results.js";
import { cancelSearch, isSearching, search, searchChanged, waited } from "./search.js";
import { isPaused } from "./service-notice.js";
import { mySeat, session, sessionChanged } from "./session.js";

/**
 * @typedef {object} Activity
 * @property {string} key While it stays the same, so do the controls.
 * @property {string} text
 * @property {string} [timer]
 * @property {() => HTMLElement[]} [controls]
 * @property {() => void} [shown]
 */

export const ACTIVITY_CHANGES = [
  sessionChanged,
  ownMatchChanged,
  searchChanged,
  invitationChanged,
  rematchChanged,
  unseenResultChanged,
  delayedChanged,
  unsavedCodeChanged,
];

/** @param {string} path */
const isAt = (path) => location.pathname === path;
/** A request that goes through at once needs no word. */
const isCancelHeldUp = () => search.isCancelSlow || session.connection !== "open" || delayed.size > 0;

/** @returns {Activity | null} */
function liveMatch() {
  const url = `/match/${session.match}`;
  if (!session.match || isAt(url)) return null;
  const [unsent, warning] = [unsentText(), forfeitWarning()];
  // Home has a button of its own.
  if (isAt("/") && !unsent && !warning) return null;
  const controls = () => [linkButton("Return to it", url, "small")];
  return { key: url, text: unsent ?? "Your match is under way.", timer: warning ?? "", controls };
}

/** The page has loaded during an outage, so only the tab's storage knows of the match. @returns {Activity | null} */
function unreachableMatch() {
  return session.isUnknown && storedMatch()
    ? { key: "unreachable", text: "Your match cannot be reached. You may forfeit if you stay away." }
    : null;
}

/** @returns {Activity | null} */
function searching() {
  if (search.cancelling && !isSearching())
    return isCancelHeldUp() ? { key: "cancelling", text: "Cancelling your search…" } : null;
  if (!isSearching() || isAt("/search")) return null;
  const controls = () => [button("Cancel", cancelSearch, "small")];
  const text = isPaused ? "Your search is paused." : "Finding you a match…";
  return { key: "search", text, timer: clock(waited()), controls };
}

/** @returns {Activity | null} */
function inviting() {
  if (session.match || isAt("/friend") || isAt("/search")) return null;
  if (invitation.pending === "uninvite") return { key: "withdrawing", text: "Withdrawing your invitation…" };
  const controls = () => [linkButton("Show it", "/friend", "small"), button("Withdraw", withdrawInvitation, "small")];
  return invitation.id ? { key: "invitation", text: "Your invitation is open.", controls } : null;
}

/** @returns {Activity | null} */
function rematchOffer() {
  const url = `/match/${rematch.match}`;
  if (isAt(url) || (rematch.state !== "received" && !isOffering())) return null;
  const [text, drop] = isOffering()
    ? ["You offer a rematch.", "Withdraw"]
    : ["Your opponent offers a rematch.", "Decline"];
  const controls = () => [linkButton("See the offer", url, "small"), button(drop, dropRematch, "small")];
  return { key: `rematch ${url} ${drop}`, text, controls };
}

/** @returns {Activity | null} */
function lastResult() {
  const seat = unseenResult && mySeat(unseenResult);
  if (!unseenResult?.result || seat === null) return null;
  const { match, players, ranked, result } = unseenResult;
  const { title } = resultText(unseenResult, result, seat);
  const opponent = nameOf(players[1 - seat]);
  const hasLeftMe = result.uncounted === "stalling" && result.winner === seat;
  const change = result.rating_change[seat];
  const elo = ranked ? ` Elo ${players[seat].rating + change} (${signed(change)}).` : "";
  return {
    key: `result ${match}`,
    text: result.uncounted
      ? `${title}, so your match${hasLeftMe ? "" : ` with ${opponent}`} was not counted.`
      : `${title} against ${opponent}${result.reason === "goal" ? "" : `, by ${reasonName(result)}`}.${elo}`,
    controls: () => [linkButton("See it", `/match/${match}`, "small"), iconButton("close", "Dismiss", dismissResult)],
    shown: markResultSeen,
  };
}

/** @returns {Activity | null} */
function codeToSave() {
  if (!unsavedCode() || isAt(CODE_PATH) || isAtWayIn()) return null;
  const controls = () => [button("Show the code", () => navigate(withNext(CODE_PATH)), "small")];
  return { key: "recovery code", text: "Save your recovery code.", controls };
}

export const activities = () =>
  [liveMatch, unreachableMatch, searching, inviting, rematchOffer, lastResult, codeToSave].flatMap(
    (each) => each() ?? [],
  );
