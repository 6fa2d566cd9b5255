// An online match: played, watched, or replayed once it is over.
import { other, seatAt } from "../board/geometry.js";
import { api, keepTrying } from "../net/api.js";
import { onAccountRevised } from "../online/account-messages.js";
import { LiveMatch } from "../online/live-match.js";
import { friendlyReason, playerLabels, unknownMatch } from "../online/match-display.js";
import {
  canTakeBackResignation,
  followOwnMatch,
  forfeitWarning,
  ownMatch,
  ownMatchChanged,
  storedMatch,
  takeBackResignation,
  takenBack,
  unsentText,
} from "../online/own-match.js";
import { dropOwnRematch } from "../online/rematch.js";
import { delayedChanged } from "../online/resender.js";
import { resultCard } from "../online/result-card.js";
import { resultText } from "../online/result-text.js";
import { showsResult } from "../online/results.js";
import { currentPlayer, keepSocketOpen, messages, mySeat, session, sessionChanged, socket } from "../online/session.js";
import { waitControls } from "../online/wait-controls.js";
import { showDialog, copy } from "../shell/dialog.js";
import { every } from "../shell/emitter.js";
import { countdown, nameOf, sentence } from "../shell/format.js";
import { announce, setTitle } from "../shell/page.js";
import { play } from "../shell/sound.js";
import { Table } from "../table/table.js";
import { button, fill, h, holdPresses } from "../ui/dom.js";
import { icon } from "../ui/icons.js";

/** @import { Match, Seat } from "../net/protocol.js" */
/** @typedef {Match & {action_ms?: (number | null)[]}} LoadedMatch */
/** @typedef {{kind: "away" | "nudged" | "idle", text: string}} Warning */

/** @param {number} until */
const timeTo = (until) => until - performance.now();

/** The forfeit countdown of each seat. @param {LiveMatch} live @returns {(Warning | null)[]} */
function warnings({ match, awayUntil, idleUntil, wait, seat: mine }) {
  return awayUntil.map((until, seat) => {
    if (match.result) return null;
    const offline = seat === mine && forfeitWarning();
    if (offline) return { kind: "away", text: offline };
    const toAnswer = wait.nudge && seat === seatAt(match.version) ? wait.nudge.endsAt - Date.now() : Infinity;
    if (until !== null)
      return { kind: "away", text: `Away: forfeits in ${countdown(Math.min(timeTo(until), toAnswer))}` };
    if (toAnswer < (idleUntil === null ? Infinity : timeTo(idleUntil)))
      return { kind: "nudged", text: `Nudged: forfeits in ${countdown(toAnswer)}` };
    if (idleUntil === null || seat !== seatAt(match.version)) return null;
    return { kind: "idle", text: `Must move within ${countdown(timeTo(idleUntil))}` };
  });
}

/**
 * A match that this screen alone follows: somebody else's, or one that is over.
 * @param {Match} match @param {Seat | null} seat
 * @param {{changed(): void, refused(reason: string): void}} handlers @param {AbortSignal} signal
 */
function watch(match, seat, handlers, signal) {
  const live = new LiveMatch(match, seat, { send: (message) => socket.send(message), ...handlers });
  if (match.result) return live;
  messages.on((message) => live.handleMessage(message), signal);
  keepSocketOpen(signal);
  live.resync();
  signal.addEventListener("abort", () => {
    live.stop();
    socket.send({ type: "unwatch" });
  });
  return live;
}

/** @param {LoadedMatch} match @param {import("../shell/router.js").ScreenContext} context */
function matchScreen(match, { signal, memory }) {
  const seat = mySeat(match);
  // One can change, or be hidden, at any time.
  const names = () => live.match.players.map(nameOf);
  const wasOver = match.result !== null;
  const isCached = match === ownMatch?.match;
  const isOwn = seat !== null && (!wasOver || storedMatch() === match.match);
  const table = new Table({
    title: `${match.ranked ? "Ranked" : "Friendly"} match`,
    bottom: seat ?? 0,
    signal,
    // A live match always opens at its latest position.
    memory: wasOver ? memory : undefined,
    act: (action) => live.act(action),
    whyIdle() {
      if (live.match.result) return "This match is over.";
      if (seat === null) return "You are watching this match.";
      return live.resignedAt === null ? null : "Your resignation is on its way.";
    },
  });
  table.root.classList.toggle("replay", wasOver);
  table.root.classList.toggle("own-match", isOwn);

  /** @param {string} reason */
  function refused(reason) {
    render();
    table.showRefusal(sentence(reason));
  }
  const live = isOwn ? followOwnMatch(match, seat) : watch(match, seat, { changed: render, refused }, signal);
  /** Aborts at the end of the match, or of the screen. */
  const playing = new AbortController();
  signal.addEventListener("abort", () => playing.abort());

  async function resign() {
    if (resignButton.ariaDisabled === "true") return;
    const body = match.ranked ? "Your opponent wins, and it counts as a ranked loss." : "Your opponent wins.";
    const question = { title: "Resign this match?", body, no: "Keep playing", yes: "Resign", signal: playing.signal };
    if (await showDialog(question)) live.resign();
  }
  const resignButton = button([icon("flag"), "Resign"], resign);
  if (seat !== null) table.tools.append(resignButton);
  const copyButton = button([icon("link"), "Copy link"], () => copy("Link", location.href));
  copyButton.hidden = seat !== null;
  table.tools.append(copyButton);

  const whyFriendly = !wasOver && friendlyReason(match, seat !== null);
  const friendlyNote = whyFriendly && `This match is friendly, since ${whyFriendly}.`;
  const waiting = seat === null || wasOver ? null : waitControls(live, seat, playing.signal);
  fill(table.notes, friendlyNote && h("p", {}, friendlyNote), waiting?.root);

  let card = { key: "", showing: new AbortController() };
  signal.addEventListener("abort", () => card.showing.abort());
  signal.addEventListener("abort", dropOwnRematch);

  /** Draws the card again after a void, a claim or a change of name. @param {import("../net/protocol.js").Result} result */
  function showResult(result) {
    const key = String([result.uncounted, session.player?.guest, ...names()]);
    if (key === card.key) return;
    if (card.key) holdPresses(table.root);
    card.showing.abort();
    card = { key, showing: new AbortController() };
    const hadFocus = table.result.contains(document.activeElement);
    const section = resultCard(live.match, result, seat, card.showing.signal);
    fill(table.result, section);
    if (hadFocus) section.focus({ preventScroll: true });
  }

  /** The socket tells neither the times of the actions, nor what becomes of a match after its end. */
  function reload() {
    const read = async () => {
      const stored = await api.match(match.match);
      if (signal.aborted || !stored?.result) return;
      Object.assign(live.match, { players: stored.players, result: stored.result });
      table.showTimes(stored.action_ms);
      render();
    };
    keepTrying(read, signal).catch(() => {});
  }
  table.showTimes(match.action_ms);
  onAccountRevised(() => live.match.result && reload(), signal);

  /** @param {import("../net/protocol.js").Result} result */
  function finish(result) {
    playing.abort();
    table.notes.hidden = true;
    resignButton.hidden = true;
    copyButton.hidden = false;
    showsResult(match.match, signal);
    if (!wasOver || isCached) reload();
    if (wasOver) return;
    const { title, detail } = resultText(live.match, result, seat);
    announce(`${title}. ${detail}`);
    play(result.uncounted ? "uncounted" : seat === other(result.winner) ? "lost" : "won");
    table.revealResult();
  }

  /** @type {(Warning | null)[]} */
  let announced = [null, null];

  /** Announces when a countdown starts or a player returns, not at every tick. */
  function announceWarnings() {
    const now = warnings(live);
    now.forEach((warning, each) => {
      const { kind } = (!live.match.result && announced[each]) || {};
      const returned = kind === "away" ? "Back in the match" : kind === "nudged" && "Still there";
      const text = warning ? !announced[each] && warning.text : returned;
      if (text) announce(`${names()[each]}. ${text}.`);
    });
    announced = now;
  }

  function render() {
    announceWarnings();
    const { actions } = live;
    const { result, barricades_left: barricadesLeft } = live.match;
    const turn = seatAt(actions.length);
    const myTurn = !result && turn === seat;
    const unsent = isOwn ? unsentText() : null;
    const status = myTurn ? "Your turn" : seat === null ? `${names()[turn]} to move` : `Waiting for ${names()[turn]}`;
    table.update({
      actions,
      players: playerLabels(live.match),
      status: unsent ?? status,
      statusButton:
        isOwn && canTakeBackResignation() ? { label: "Keep playing", press: takeBackResignation } : undefined,
      seats: seat === null || result ? [] : [seat],
      busy: live.isWaiting,
      unsent: unsent !== null,
      winner: result?.winner,
      uncounted: Boolean(result?.uncounted),
      barricadesLeft,
      warnings: warnings(live).map((warning) => warning?.text),
    });
    waiting?.render();
    resignButton.ariaDisabled = String(live.resignedAt !== null);
    const outcome = result && !wasOver && resultText(live.match, result, seat).title;
    setTitle(outcome || (myTurn ? "● Your turn" : names().join(" – ")));
    if (result && !signal.aborted) showResult(result);
    if (result && !playing.signal.aborted) finish(result);
  }

  if (isOwn) {
    for (const emitter of [ownMatchChanged, delayedChanged, sessionChanged])
      emitter.on(() => ownMatch === live && render(), signal);
    takenBack.on(refused, signal);
  }
  every(250, () => (warnings(live).some(Boolean) ? render() : waiting?.render()), playing.signal);
  if (seat !== null && !wasOver) announce(`You play ${names()[other(seat)]}, and move ${seat ? "second" : "first"}.`);
  if (friendlyNote) announce(friendlyNote);
  render();
  return table.root;
}

/** The tab's own match needs no request, which a busy node would refuse first. @param {string} id */
async function loadMatch(id) {
  // Unless it has been voided, or its player renamed, since it ended.
  const isCurrent = ownMatch?.match.match === id && !(ownMatch.match.result && session.messages.length);
  return isCurrent && ownMatch ? ownMatch.match : api.match(id);
}

/** @type {import("../shell/router.js").Screen} */
export default async function matchPage(context) {
  const { param: id, signal } = context;
  const [match] = await Promise.all([loadMatch(id), currentPlayer()]);
  if (signal.aborted) return null;
  return match ? matchScreen(match, context) : unknownMatch();
}
