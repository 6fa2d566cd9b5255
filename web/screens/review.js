// Review of a finished match, a practice game or a pasted record.
import { seatAt } from "../board/geometry.js";
import { api } from "../net/api.js";
import { mySeat, playerLabels, unknownMatch } from "../online/match-display.js";
import { currentPlayer } from "../online/session.js";
import { copy } from "../shell/dialog.js";
import { sentence } from "../shell/format.js";
import { messagePage, setTitle } from "../shell/page.js";
import { redirect } from "../shell/router.js";
import { analysisPanel, isMistake } from "../study/analysis.js";
import { linkedGame, playOnUrl, reviewUrl } from "../study/links.js";
import { engine } from "../table/rules.js";
import { Table } from "../table/table.js";
import { button, h, linkButton } from "../ui/dom.js";
import { icon } from "../ui/icons.js";

/**
 * @param {{actions: string[], players: import("../table/player-bar.js").PlayerLabel[], bottom: import("../net/protocol.js").Seat}} game
 * @param {AbortSignal} signal
 */
function reviewScreen({ actions, players, bottom }, signal) {
  setTitle("Review");
  const table = new Table({ title: "Review", bottom, signal, stepped: render });
  /** @param {number} ply */
  function show(ply) {
    table.show(ply);
    // On a phone the findings are a screen below the board.
    table.root.querySelector(".board")?.scrollIntoView({ block: "nearest" });
  }
  const analysis = analysisPanel(actions, { show, progressed: render }, signal);
  const { winner } = engine.position(actions);
  const playOn = linkButton("Play on", "", "primary");
  // The paste screen passes its note on what it assumed about the record in `history.state`.
  if (typeof history.state === "string")
    analysis.root.prepend(h("p", { class: "assumption" }, sentence(history.state)));
  table.root.append(analysis.root);
  table.tools.append(
    playOn,
    button([icon("copy"), "Record"], () => copy("Record", engine.writeRecord(actions))),
    button([icon("link"), "Link"], () => copy("Link", location.origin + reviewUrl(actions))),
  );

  function render() {
    const { ply } = table;
    const finding = analysis.findings.at(ply);
    const won = ply === actions.length && winner !== null;
    const hint = isMistake(finding, actions[ply]) ? finding?.best : null;
    const blue = Math.round(100 * (finding?.evaluation ?? 0));
    let status = finding ? `${players[blue >= 50 ? 0 : 1].name}: ${Math.max(blue, 100 - blue)}% to win` : "Analysing…";
    if (hint) status = `${players[seatAt(ply)].name} played ${actions[ply]}. Better was ${hint}.`;
    if (won) status = `${players[winner].name} reached the goal`;
    table.update({ actions, players, status, seats: [], routes: true, hint });
    analysis.setCursor(ply);
    // A won position cannot be played on, so the link goes back one action.
    playOn.href = playOnUrl(actions.slice(0, won ? -1 : ply));
  }
  table.update({ actions, players, status: "", seats: [] });
  render();
  return table.root;
}

/** @type {import("../shell/router.js").Screen} */
export default async function review({ param, signal }) {
  if (param === "game") {
    const record = linkedGame();
    if (!record.ok) {
      return messagePage(
        "This record cannot be read",
        sentence(record.message),
        linkButton("Paste a record", "/review", "primary"),
      );
    }
    if (!record.actions.length) return redirect("/review");
    return reviewScreen({ actions: record.actions, players: [{ name: "Blue" }, { name: "Red" }], bottom: 0 }, signal);
  }
  const [match] = await Promise.all([api.match(param), currentPlayer()]);
  if (signal.aborted) return null;
  if (!match) return unknownMatch();
  // Analysis of a live match would help a player cheat.
  if (!match.result) return redirect(`/match/${match.match}`);
  return reviewScreen({ actions: match.actions, players: playerLabels(match), bottom: mySeat(match) ?? 0 }, signal);
}
