// An online match: played, watched, or replayed once it is over.
import { other, seatAt } from "../board/geometry.js";
import { api, keepTrying } from "../net/api.js";
import { LiveMatch } from "../online/live-match.js";
import { mySeat, playerLabels, unknownMatch } from "../online/match-display.js";
import { delayed, delayedChanged } from "../online/resender.js";
import { resultCard, resultText } from "../online/result-card.js";
import { keepSocketOpen, messages, refresh, session, socket, currentPlayer } from "../online/session.js";
import { showDialog, copy } from "../shell/dialog.js";
import { every } from "../shell/emitter.js";
import { clock, nameOf, sentence } from "../shell/format.js";
import { announce, setTitle } from "../shell/page.js";
import { play } from "../shell/sound.js";
import { Table } from "../table/table.js";
import { button, fill } from "../ui/dom.js";
import { icon } from "../ui/icons.js";

/** @import { Match } from "../net/protocol.js" */
/** @typedef {{kind: "away" | "idle", text: string}} Warning */

/** @param {number} until */
const countdown = (until) => clock(until - performance.now() + 999);

/** The forfeit countdown of each seat. @param {LiveMatch} live @returns {(Warning | null)[]} */
function warnings({ match, awayUntil, idleUntil }) {
  return awayUntil.map((until, seat) => {
    if (match.result) return null;
    if (until !== null) return { kind: "away", text: `Away: forfeits in ${countdown(until)}` };
    if (idleUntil === null || seat !== seatAt(match.version)) return null;
    return { kind: "idle", text: `Must move within ${countdown(idleUntil)}` };
  });
}

/** @param {Match} match @param {AbortSignal} signal */
function matchScreen(match, signal) {
  const seat = mySeat(match);
  const names = match.players.map(nameOf);
  const table = new Table({
    title: `${match.ranked ? "Ranked" : "Friendly"} match`,
    bottom: seat ?? 0,
    signal,
    act: (action) => live.act(action),
  });
  table.root.classList.toggle("replay", match.result !== null);
  const live = new LiveMatch(match, seat, {
    send: (message) => socket.send(message),
    changed: render,
    refused(reason) {
      render();
      table.showRefusal(sentence(reason));
    },
  });
  const playing = new AbortController();

  async function resign() {
    const body = match.ranked ? "Your opponent wins, and it counts as a ranked loss." : "Your opponent wins.";
    const open = AbortSignal.any([signal, playing.signal]);
    if (await showDialog({ title: "Resign this match?", body, no: "Keep playing", yes: "Resign", signal: open }))
      live.resign();
  }
  const resignButton = button([icon("flag"), "Resign"], resign);
  if (seat !== null) table.tools.append(resignButton);
  const copyButton = button([icon("link"), "Copy link"], () => copy("Link", location.href));
  copyButton.hidden = seat !== null;
  table.tools.append(copyButton);

  /** @param {import("../net/protocol.js").Result} result */
  function finish(result) {
    playing.abort();
    resignButton.hidden = true;
    copyButton.hidden = false;
    const card = resultCard(live.match, result, seat, signal);
    fill(table.result, card);
    if (match.result) return;
    const { title, detail } = resultText(live.match, result, seat);
    announce(`${title}. ${detail}`);
    play(seat === other(result.winner) ? "lost" : "won");
    card.focus();
    // The next search is centred on the new rating.
    if (seat !== null) keepTrying(refresh).catch(() => {});
  }

  /** @type {(Warning | null)[]} */
  let announced = [null, null];

  /** Announces when a countdown starts or a player returns, not at every tick. */
  function announceWarnings() {
    const now = warnings(live);
    now.forEach((warning, each) => {
      const returned = announced[each]?.kind === "away" && !live.match.result && "Back in the match";
      const text = warning ? !announced[each] && warning.text : returned;
      if (text) announce(`${names[each]}. ${text}.`);
    });
    announced = now;
  }

  function render() {
    announceWarnings();
    const { actions, pending } = live;
    const { result, barricades_left: barricadesLeft } = live.match;
    const turn = seatAt(actions.length);
    const myTurn = !result && turn === seat;
    const status = myTurn ? "Your turn" : seat === null ? `${names[turn]} to move` : `Waiting for ${names[turn]}`;
    table.update({
      actions,
      players: playerLabels(live.match),
      status: pending && delayed.size ? `Sending ${pending.action}…` : status,
      seats: seat === null || result ? [] : [seat],
      busy: pending !== null,
      winner: result?.winner,
      uncounted: Boolean(result?.uncounted),
      barricadesLeft,
      warnings: warnings(live).map((warning) => warning?.text),
    });
    setTitle(myTurn ? "● Your turn" : names.join(" – "));
    if (result && !playing.signal.aborted) finish(result);
  }

  messages.on((message) => live.handleMessage(message), signal);

  if (!match.result) {
    keepSocketOpen(signal);
    live.resync();
    delayedChanged.on(render, signal);
    every(250, () => warnings(live).some(Boolean) && render(), signal);
    signal.addEventListener("abort", () => {
      live.stop();
      if (seat === null) socket.send({ type: "unwatch" });
    });
    if (seat !== null) announce(`You play ${names[other(seat)]}, and move ${seat ? "second" : "first"}.`);
  }
  render();
  return table.root;
}

/** @param {string} id */
async function loadMatch(id) {
  if (session.snapshot?.match === id) return session.snapshot;
  try {
    return await api.match(id);
  } catch (error) {
    // A busy node refuses reads before play. The answer to this is the snapshot for the next try.
    if (session.match === id) socket.send({ type: "sync", match: id });
    throw error;
  }
}

/** @type {import("../shell/router.js").Screen} */
export default async function matchPage({ param, signal }) {
  const [match] = await Promise.all([loadMatch(param), currentPlayer()]);
  if (signal.aborted) return null;
  return match ? matchScreen(match, signal) : unknownMatch();
}
