// What a long turn allows: the waiting seat's Nudge and Walk away, and the warning to the seat to move.
import { other, seatAt } from "../board/geometry.js";
import { showDialog } from "../shell/dialog.js";
import { countdown, nameOf } from "../shell/format.js";
import { announce } from "../shell/page.js";
import { button, h, setText } from "../ui/dom.js";

/** @import { Seat } from "../net/protocol.js" */
/** @import { LiveMatch } from "./live-match.js" */
/** @import { TurnWait } from "./turn-wait.js" */

/** Nothing is said until this share of the shorter wait has passed, so that ordinary play is left in peace. */
const QUIET_SHARE = 1 / 6;
/** The seat to move is warned during this last share of the time before its opponent may walk away. */
const WARNING_SHARE = 1 / 3;

/** @param {number | null} at */
const timeTo = (at) => (at === null ? Infinity : Math.max(0, at - Date.now()));

/** @param {TurnWait} wait */
function isQuiet({ nudge, wasAnswered, nudgeAt, nudgeAfterMs, walkAwayAt, walkAwayAfterMs }) {
  const [toNudge, toWalk] = [nudgeAfterMs ?? Infinity, walkAwayAfterMs ?? Infinity];
  const lasted = Math.max(toNudge - timeTo(nudgeAt) || 0, toWalk - timeTo(walkAwayAt) || 0);
  return !nudge && !wasAnswered && lasted < QUIET_SHARE * Math.min(toNudge, toWalk);
}

/** @param {LiveMatch} live */
function waiterText({ wait, asked }) {
  if (asked) return asked === "nudge" ? "Sending your nudge…" : "Walking away…";
  const choices = Object.entries({ nudge: wait.nudge ? null : wait.nudgeAt, "walk away": wait.walkAwayAt })
    .filter(([, at]) => at !== null)
    .map(([what, at]) => `${what} ${timeTo(at) ? `in ${countdown(timeTo(at))}` : "now"}`);
  const may = choices.length ? `You may ${choices.join(", or ")}.` : "";
  if (wait.nudge) return `They have ${countdown(timeTo(wait.nudge.endsAt))} to answer. ${may}`;
  return wait.wasAnswered ? `They are still there. ${may}` : may;
}

/** @param {LiveMatch} live */
function moverText({ wait, match }) {
  const left = timeTo(wait.walkAwayAt);
  if (left > WARNING_SHARE * (wait.walkAwayAfterMs ?? 0)) return "";
  const cost = `The match would not count${match.ranked ? ", and you would get a strike" : ""}.`;
  return `Your opponent may walk away ${left ? `in ${countdown(left)}` : "now"}. ${cost}`;
}

/**
 * Call `render` as time passes, and when the match changes.
 * @param {LiveMatch} live @param {Seat} seat @param {AbortSignal} signal Aborts when the match ends.
 */
export function waitControls(live, seat, signal) {
  const isWaiter = () => !live.match.result && seatAt(live.match.version) !== seat;
  const mayNudge = () => isWaiter() && !live.asked && !live.wait.nudge && !timeTo(live.wait.nudgeAt);
  const mayWalkAway = () => isWaiter() && live.asked !== "walk_away" && !timeTo(live.wait.walkAwayAt);
  let confirming = new AbortController();
  signal.addEventListener("abort", () => confirming.abort());

  async function walkAway() {
    if (!mayWalkAway()) return;
    confirming = new AbortController();
    const opponent = nameOf(live.match.players[other(seat)]);
    const strike = live.match.ranked ? ` ${opponent} gets a strike for stalling.` : "";
    const body = `The match ends, and is not counted: no rating, trophies or record changes.${strike}`;
    const question = { title: "Walk away?", body, no: "Keep waiting", yes: "Walk away", signal: confirming.signal };
    if ((await showDialog(question)) && mayWalkAway()) live.ask("walk_away");
  }
  const nudgeButton = button("Nudge", () => mayNudge() && live.ask("nudge"), "small");
  const walkButton = button("Walk away", walkAway, "small");
  const buttons = h("div", { class: "row" }, nudgeButton, walkButton);
  const text = h("p", { class: "numeric" });
  // The buttons come first, so that words of another length do not move them.
  const root = h("div", { class: "wait", hidden: true }, buttons, text);
  let announced = "";

  function render() {
    const { wait, match, asked } = live;
    if (!mayWalkAway()) confirming.abort();
    const words = !isWaiter() ? moverText(live) : isQuiet(wait) ? "" : waiterText(live);
    setText(text, words);
    root.hidden = !words || live.isWaiting || match.result !== null;
    root.classList.toggle("warning", !isWaiter());
    buttons.hidden = !isWaiter() || !(mayNudge() || mayWalkAway() || asked || wait.nudge || wait.wasAnswered);
    nudgeButton.hidden = wait.nudgeAt === null;
    walkButton.hidden = wait.walkAwayAt === null;
    nudgeButton.ariaDisabled = String(!mayNudge());
    walkButton.ariaDisabled = String(!mayWalkAway());

    // Screen readers hear of each new choice or warning, not of every tick.
    const isNews = !root.hidden && (!isWaiter() || mayNudge() || mayWalkAway());
    const news = isNews ? String([match.version, mayNudge(), !timeTo(wait.walkAwayAt)]) : "";
    if (news && news !== announced) announce(words);
    announced = news;
  }
  return { root, render };
}
