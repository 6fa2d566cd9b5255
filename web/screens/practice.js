// A practice game, against the bot or between two people. Nothing here reaches the server.
import { other, seatAt } from "../board/geometry.js";
import { sleep } from "../net/retry.js";
import { announce, setTitle, toast } from "../shell/page.js";
import { redirect, showAgain } from "../shell/router.js";
import { play } from "../shell/sound.js";
import { analyse, bestAction } from "../study/bot.js";
import { practiceReviewUrl } from "../study/links.js";
import { guardChanged, withheldIn } from "../study/live-guard.js";
import { onSavedElsewhere, practicePlayers, savedGame, saveGame } from "../study/saved-game.js";
import { engine } from "../table/rules.js";
import { Table } from "../table/table.js";
import { button, fill, h, linkButton } from "../ui/dom.js";
import { icon } from "../ui/icons.js";

/** @import { Seat } from "../net/protocol.js" */
/** @import { PracticeGame } from "../study/saved-game.js" */

// An instant reply is hard to tell from one's own action.
const MIN_REPLY_MS = 300;
// The tab that is being played in answers first. This one does only if that one has gone.
const OTHER_TAB_REPLY_MS = 4000;

/** @param {PracticeGame} game @param {Seat} winner */
const resultTitle = (game, winner) =>
  game.level && winner !== game.seat ? "You lost" : `${practicePlayers(game)[winner].name} won`;

/** @param {PracticeGame} game @param {Seat} winner */
function resultCard(game, winner) {
  const { name } = practicePlayers(game)[winner];
  return h(
    "section",
    { class: "result card", tabindex: -1, "aria-label": "Result" },
    h("div", {}, h("h2", {}, resultTitle(game, winner)), h("p", { class: "soft" }, `${name} reached the goal.`)),
    h(
      "div",
      { class: "row" },
      linkButton("Play again", "/practice", "primary"),
      linkButton("Review", practiceReviewUrl(game)),
    ),
  );
}

/** @param {PracticeGame} game @param {AbortSignal} signal */
function practiceScreen(game, signal) {
  const whyIdle = () => (winner === null ? null : "This game is over.");
  const table = new Table({ title: "Practice", bottom: game.seat, signal, act, whyIdle });
  const players = practicePlayers(game);
  /** @type {Seat[]} */
  const humanSeats = game.level ? [game.seat] : [0, 1];
  /** @type {string | null} */
  let hint = null;
  let isHinting = false;
  let hasBotFailed = false;
  /** Aborts when the position changes, or the screen is left. */
  let position = new AbortController();
  signal.addEventListener("abort", () => position.abort());
  /** @type {Seat | null} */
  let winner = null;
  const turn = () => seatAt(game.actions.length);
  const myTurn = () => winner === null && humanSeats.includes(turn());
  /** The length that the game had before a person last acted. */
  const lengthAfterUndo = () => game.actions.length - (humanSeats.includes(other(turn())) ? 1 : 2);
  const canUndo = () => lengthAfterUndo() >= game.start;

  const undo = () => canUndo() && change({ actions: game.actions.slice(0, lengthAfterUndo()) });
  const undoButton = button([icon("undo"), "Undo"], undo);
  const hintButton = button([icon("hint"), "Hint"], giveHint);
  const routesButton = button([icon("route"), "Routes"], () => change({ routes: !game.routes }));
  table.tools.prepend(undoButton, hintButton, routesButton);
  table.tools.append(linkButton([icon("plus"), "New game"], "/practice", "wide"));

  /** Catches up with another tab, and says whether there was anything to catch up with. */
  function followSaved() {
    const saved = savedGame();
    if (!saved || JSON.stringify(saved) === JSON.stringify(game)) return false;
    if (saved.id === game.id && saved.level === game.level && saved.seat === game.seat)
      apply(saved, OTHER_TAB_REPLY_MS);
    else {
      toast("Another tab has started this game.");
      showAgain();
    }
    return true;
  }

  /** Does nothing to a game that has gone on in another tab. @param {Partial<PracticeGame>} changes */
  function change(changes) {
    if (followSaved()) return false;
    apply(changes, MIN_REPLY_MS);
    saveGame(game);
    return true;
  }

  /** @param {Partial<PracticeGame>} changes @param {number} replyMs */
  function apply({ actions = game.actions, routes = game.routes }, replyMs) {
    game.routes = routes;
    if (String(actions) === String(game.actions)) return render();
    game.actions = actions;
    showPosition(replyMs);
  }

  /** @param {number} replyMs */
  function showPosition(replyMs) {
    position.abort();
    position = new AbortController();
    hint = null;
    isHinting = hasBotFailed = false;
    winner = engine.position(game.actions).winner;
    fill(table.result, winner !== null && resultCard(game, winner));
    render();
    if (winner === null && !myTurn()) reply(replyMs);
  }

  function botCaller() {
    function failed() {
      hasBotFailed = true;
      render();
    }
    return { signal: position.signal, failed };
  }

  /** @param {number} minMs */
  async function reply(minMs) {
    const caller = botCaller();
    const [action] = await Promise.all([bestAction(game.level, game.actions, caller), sleep(minMs)]);
    if (action && !caller.signal.aborted) act(action);
  }

  /** Review's choice, so that a position always gets the same hint, and review never faults it. */
  async function giveHint() {
    if (!myTurn() || isHinting) return;
    isHinting = true;
    table.show(Infinity);
    render();
    const finding = await analyse(game.actions, game.actions.length, botCaller());
    if (!finding) return;
    hint = finding.best;
    isHinting = hasBotFailed = false;
    announce(`Hint: ${hint}.`);
    render();
  }

  /** @param {string} action */
  function act(action) {
    if (!change({ actions: [...game.actions, action] }) || winner === null) return;
    play(humanSeats.includes(winner) ? "won" : "lost");
    announce(resultTitle(game, winner));
    table.revealResult();
  }

  const withheld = () => withheldIn(game.actions).at(-1);

  /** Why the hint or the reply that is wanted does not come. */
  function withheldText() {
    const cause = winner === null && (isHinting || !myTurn()) && withheld();
    if (cause === "checking") return "Checking for a live match of yours…";
    return cause && `${isHinting ? "No hint" : "The bot waits"} in this position until your live match ends.`;
  }

  /** A hint that is on show goes when the live match reaches its position. */
  function followGuard() {
    if (hint && withheld()) {
      hint = null;
      giveHint();
    } else render();
  }

  let announcedReason = "";

  function announceWithheld() {
    const reason = (withheld() === "live" && withheldText()) || "";
    if (reason && reason !== announcedReason) announce(reason);
    announcedReason = reason;
  }

  function statusText() {
    if (hasBotFailed) return "The bot did not load. Trying again…";
    if (!myTurn()) return "The bot is thinking…";
    const mover = game.level ? "Your turn" : `${players[turn()].name} to move`;
    return mover + (hint ? ` · try ${hint}` : isHinting ? " · finding a hint…" : "");
  }

  function render() {
    const { actions, level, routes } = game;
    const status = withheldText() || statusText();
    announceWithheld();
    table.update({ actions, players, status, seats: winner === null ? humanSeats : [], routes, hint });
    undoButton.ariaDisabled = String(!canUndo());
    hintButton.ariaDisabled = String(!myTurn());
    routesButton.ariaPressed = String(routes);
    setTitle(level && myTurn() ? "● Your turn" : "Practice");
  }

  showPosition(MIN_REPLY_MS);
  onSavedElsewhere(followSaved, signal);
  guardChanged.on(followGuard, signal);
  return table.root;
}

/** @type {import("../shell/router.js").Screen} */
export default function practice({ signal }) {
  const game = savedGame();
  return game ? practiceScreen(game, signal) : redirect("/practice");
}
