// Review of a finished match, a practice game or a pasted record.
import { seatAt } from "../board/geometry.js";
import { api } from "../net/api.js";
import { playerLabels, unknownMatch } from "../online/match-display.js";
import { currentPlayer, mySeat } from "../online/session.js";
import { copy } from "../shell/dialog.js";
import { sentence } from "../shell/format.js";
import { messagePage, setTitle } from "../shell/page.js";
import { currentUrl, redirect, replaceUrl } from "../shell/router.js";
import { analysisPanel } from "../study/analysis.js";
import { gameUrl, linkedGame, linkOptions, playOnUrl } from "../study/links.js";
import { isMistake } from "../study/mistakes.js";
import { taughtOpening } from "../study/openings.js";
import { practicePlayers } from "../study/saved-game.js";
import { engine } from "../table/rules.js";
import { Table } from "../table/table.js";
import { button, h, linkButton } from "../ui/dom.js";
import { icon } from "../ui/icons.js";

/** @import { ScreenContext } from "../shell/router.js" */

/** Safari refuses a page that changes its address over 100 times in 30 s. */
const ADDRESS_DELAY_MS = 350;

/**
 * @param {object} game
 * @param {string[]} game.actions @param {import("../table/player-bar.js").PlayerLabel[]} game.players
 * @param {import("../net/protocol.js").Seat | null} game.side @param {number | null} game.level
 * @param {(number | null)[]} [game.actionMs] @param {boolean} [game.isVoided]
 * @param {ScreenContext} context
 */
function reviewScreen({ actions, players, side, level, actionMs, isVoided }, { path, query, memory, signal }) {
  setTitle("Review");
  if (!("ply" in memory)) memory.ply = linkOptions(query).ply;
  let addressTimer = 0;
  signal.addEventListener("abort", () => clearTimeout(addressTimer));
  const whyIdle = () => "Press Play on to try an action from this position.";
  const title = isVoided ? "Review of a voided match" : "Review";
  const table = new Table({ title, bottom: side ?? 0, signal, memory, whyIdle, stepped });
  table.showTimes(actionMs);

  function stepped() {
    render();
    clearTimeout(addressTimer);
    addressTimer = setTimeout(updateAddress, ADDRESS_DELAY_MS);
  }

  /** An online match's link holds its actions too, so that it reads as a record, and outlives the match. */
  function updateAddress() {
    const url = gameUrl(path, actions, { side, level, ply: table.ply < actions.length ? table.ply : null });
    if (url !== currentUrl()) replaceUrl(url);
  }

  function copyLink() {
    updateAddress();
    copy("Link", location.href);
  }

  /** @param {number} ply */
  function show(ply) {
    table.show(ply);
    // On a phone the findings are a screen below the board.
    table.root.querySelector(".board")?.scrollIntoView({ block: "nearest" });
  }
  const analysis = analysisPanel(actions, { show, progressed: render }, signal);
  const { winner } = engine.position(actions);
  const playOn = linkButton("Play on", "", "primary");
  // What the paste screen had to assume about the record.
  if (typeof memory.note === "string") analysis.root.prepend(h("p", { class: "assumption" }, sentence(memory.note)));
  table.root.append(analysis.root);
  table.tools.append(
    playOn,
    button([icon("copy"), "Record"], () => copy("Record", engine.writeRecord(actions))),
    button([icon("link"), "Link"], copyLink),
  );

  function render() {
    const { ply } = table;
    const finding = analysis.findings.at(ply);
    const won = ply === actions.length && winner !== null;
    const hint = isMistake(finding, actions[ply]) ? finding?.best : null;
    const blue = Math.round(100 * (finding?.evaluation ?? 0));
    let status = finding ? `${players[blue >= 50 ? 0 : 1].name}: ${Math.max(blue, 100 - blue)}% to win` : "Analysing…";
    if (hint) status = `${players[seatAt(ply)].name} played ${actions[ply]}. Better was ${hint}.`;
    const taught = hint && taughtOpening(actions, ply);
    if (taught) status = `Learn teaches ${actions[ply]} in the ${taught}, but the engine prefers ${hint}.`;
    if (analysis.isInLiveMatch(ply)) status = "No review here until your live match ends.";
    if (won) status = `${players[winner].name} reached the goal`;
    table.update({ actions, players, status, seats: [], routes: true, hint, uncounted: isVoided });
    analysis.setCursor(ply);
    // A won position cannot be played on, so the link goes back one action.
    playOn.href = playOnUrl(actions.slice(0, won ? -1 : ply), side, level);
  }
  table.update({ actions, players, status: "", seats: [] });
  render();
  return table.root;
}

/** @param {ScreenContext} context */
function linkedReview(context) {
  const record = linkedGame();
  if (!record.ok) {
    const paste = linkButton("Paste a record", "/review", "primary");
    return messagePage("This record cannot be read", sentence(record.message), paste);
  }
  if (!record.actions.length) return redirect("/review");
  const { side, level } = linkOptions(context.query);
  return reviewScreen(
    { actions: record.actions, players: practicePlayers({ level, seat: side }), side, level },
    context,
  );
}

/** @type {import("../shell/router.js").Screen} */
export default async function review(context) {
  if (context.param === "game") return linkedReview(context);
  const [match] = await Promise.all([api.match(context.param), currentPlayer()]);
  if (context.signal.aborted) return null;
  if (!match) return location.hash ? linkedReview(context) : unknownMatch();
  // Analysis of a live match would help a player cheat.
  if (!match.result) return redirect(`/match/${match.match}`);
  const side = mySeat(match) ?? linkOptions(context.query).side;
  const { actions, action_ms: actionMs } = match;
  const isVoided = match.result.uncounted === "voided";
  return reviewScreen({ actions, players: playerLabels(match), side, level: null, actionMs, isVoided }, context);
}
