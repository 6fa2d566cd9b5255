// A practice game, against the bot or between two people. Nothing here reaches the server.
import { other, seatAt } from "../board/geometry.js";
import { announce, setTitle } from "../shell/page.js";
import { redirect } from "../shell/router.js";
import { play } from "../shell/sound.js";
import { bestAction } from "../study/bot.js";
import { reviewUrl } from "../study/links.js";
import { LEVELS, savedGame, saveGame } from "../study/saved-game.js";
import { engine } from "../table/rules.js";
import { Table } from "../table/table.js";
import { button, fill, h, linkButton } from "../ui/dom.js";
import { icon } from "../ui/icons.js";

/** @import { Seat } from "../net/protocol.js" */
/** @import { PracticeGame } from "../study/saved-game.js" */

// An instant reply is hard to tell from one's own action.
const MIN_REPLY_MS = 300;
const HINT_LEVEL = 4;

/** @param {PracticeGame} game */
function playerLabels({ level, seat }) {
  if (!level) return [{ name: "Blue" }, { name: "Red" }];
  return [0, 1].map((each) =>
    each === seat ? { name: "You" } : { name: `${LEVELS[level - 1]} bot`, detail: `level ${level}` },
  );
}

/** @param {PracticeGame} game @param {Seat} winner */
const resultTitle = (game, winner) =>
  game.level && winner !== game.seat ? "You lost" : `${playerLabels(game)[winner].name} won`;

/** @param {PracticeGame} game @param {Seat} winner */
function resultCard(game, winner) {
  const { name } = playerLabels(game)[winner];
  return h(
    "section",
    { class: "result card", tabindex: -1, "aria-label": "Result" },
    h("div", {}, h("h2", {}, resultTitle(game, winner)), h("p", { class: "soft" }, `${name} reached the goal.`)),
    h(
      "div",
      { class: "row" },
      linkButton("Play again", "/practice", "primary"),
      linkButton("Review", reviewUrl(game.actions)),
    ),
  );
}

/** @param {PracticeGame} game @param {AbortSignal} signal */
function practiceScreen(game, signal) {
  const table = new Table({ title: "Practice", bottom: game.seat, signal, act });
  const players = playerLabels(game);
  /** @type {Seat[]} */
  const humanSeats = game.level ? [game.seat] : [0, 1];
  /** @type {string | null} */
  let hint = null;
  /** @type {Seat | null} */
  let winner = null;
  const turn = () => seatAt(game.actions.length);
  const myTurn = () => winner === null && humanSeats.includes(turn());
  /** The length that the game had before a person last acted; negative if none has. */
  const lengthAfterUndo = () => game.actions.length - (humanSeats.includes(other(turn())) ? 1 : 2);

  const undoButton = button(
    [icon("undo"), "Undo"],
    () => lengthAfterUndo() >= 0 && setActions(game.actions.slice(0, lengthAfterUndo())),
  );
  const hintButton = button([icon("hint"), "Hint"], giveHint);
  const routesButton = button([icon("route"), "Routes"], () => {
    game.routes = !game.routes;
    saveGame(game);
    render();
  });
  table.tools.prepend(undoButton, hintButton, routesButton);
  table.tools.append(linkButton([icon("plus"), "New game"], "/practice", "wide"));

  /** The bot's choice, or null if the game has moved on meanwhile. @param {number} level @param {number} minMs */
  async function botAction(level, minMs) {
    const { actions } = game;
    try {
      const [action] = await Promise.all([bestAction(level, actions), new Promise((done) => setTimeout(done, minMs))]);
      return actions === game.actions && !signal.aborted ? action : null;
    } catch {
      table.showRefusal("The bot could not be loaded. Reload the page: your game is saved.");
      return null;
    }
  }

  async function giveHint() {
    const action = myTurn() && (await botAction(HINT_LEVEL, 0));
    if (!action) return;
    hint = action;
    announce(`Hint: ${action}.`);
    table.show(Infinity);
    render();
  }

  /** @param {string} action */
  function act(action) {
    setActions([...game.actions, action]);
    if (winner === null) return;
    play(humanSeats.includes(winner) ? "won" : "lost");
    announce(resultTitle(game, winner));
    table.result.querySelector("section")?.focus();
  }

  /** @param {string[]} actions */
  function setActions(actions) {
    game.actions = actions;
    hint = null;
    winner = engine.position(actions).winner;
    saveGame(game);
    fill(table.result, winner !== null && resultCard(game, winner));
    render();
    if (winner === null && !myTurn()) botAction(game.level, MIN_REPLY_MS).then((action) => action && act(action));
  }

  function render() {
    const { actions, level, routes } = game;
    const mover = level ? "Your turn" : `${players[turn()].name} to move`;
    const status = myTurn() ? `${mover}${hint ? ` · try ${hint}` : ""}` : "The bot is thinking…";
    table.update({ actions, players, status, seats: winner === null ? humanSeats : [], routes, hint });
    undoButton.ariaDisabled = String(lengthAfterUndo() < 0);
    hintButton.ariaDisabled = String(!myTurn());
    routesButton.ariaPressed = String(routes);
    setTitle(level && myTurn() ? "● Your turn" : "Practice");
  }

  setActions(game.actions);
  return table.root;
}

/** @type {import("../shell/router.js").Screen} */
export default function practice({ signal }) {
  const game = savedGame();
  return game ? practiceScreen(game, signal) : redirect("/practice");
}
