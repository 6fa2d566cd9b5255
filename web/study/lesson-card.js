// The small boards of Learn: a position to solve, or an opening to play through.
import { Board, piecesAfter } from "../board/board.js";
import { isBarricade } from "../board/geometry.js";
import { makePlayable } from "../board/input.js";
import { plural } from "../shell/format.js";
import { play } from "../shell/sound.js";
import { announcePreview, announceRefusal } from "../table/feedback.js";
import { engine, explain } from "../table/rules.js";
import { button, h, linkButton, setText } from "../ui/dom.js";
import { playOnUrl } from "./links.js";

const REPLY_MS = 450;

/**
 * @param {{title: string, text: string}} about
 * @param {{act(action: string): void, refused?(action: string): void}} handlers
 * @param {HTMLElement[]} buttons
 */
function card({ title, text }, handlers, buttons) {
  /** @type {string[]} */
  let shown = [];
  const board = new Board();
  const { confirmBar } = makePlayable(board, (action) => explain(shown, action, ["your own", "red's"]), {
    acted(action) {
      play(isBarricade(action) ? "barricade" : "pawn");
      handlers.act(action);
    },
    refused(action, reason) {
      handlers.refused?.(action);
      announceRefusal(reason);
    },
    previewed(preview) {
      if (preview.reason) handlers.refused?.(preview.address);
      announcePreview(preview);
    },
  });
  const task = h("p", { class: "task", role: "status" });
  const foot = h("div", { class: "lesson-foot" }, confirmBar, h("div", { class: "row" }, buttons));
  return {
    root: h(
      "section",
      { class: "lesson card" },
      h("h2", {}, title),
      h("p", { class: "soft" }, text),
      task,
      board.root,
      foot,
    ),
    /** @param {string} text @param {boolean} [solved] */
    setStatus(text, solved = false) {
      setText(task, solved ? `✓ ${text}` : text);
      task.classList.toggle("gain", solved);
    },
    /** @param {string[]} actions @param {{playable?: boolean, routes?: boolean, hint?: string}} view */
    show(actions, { playable, routes, hint }) {
      shown = actions;
      const position = engine.position(actions);
      board.set({
        ...piecesAfter(actions),
        turn: playable ? position.turn : null,
        legal: new Set(playable ? position.legal : []),
        routes: routes ? position.routes : null,
        hint: hint ?? null,
        preview: null,
      });
      return position;
    },
  };
}

/** @param {import("./lessons.js").Lesson} lesson @param {boolean} strategy Whether routes are counted, and the bot is offered. */
export function lessonCard(lesson, strategy) {
  const setup = lesson.setup.split(" ");
  const answers = lesson.answers.split(" ");
  const playOn = linkButton("Play on against the bot", "", "small");
  const buttons = [button("Reset", () => reset(), "small"), button("Show me", () => reset(answers[0]), "small")];
  /** @param {string} action */
  const refused = (action) => answers.includes(action) && setStatus(lesson.praise, true);
  const { root, setStatus, show } = card(lesson, { act, refused }, strategy ? [...buttons, playOn] : buttons);

  /** @param {string} [hint] */
  function reset(hint) {
    show(setup, { playable: true, hint });
    setStatus(hint ? `Try ${hint}.` : lesson.task);
    playOn.href = playOnUrl(setup);
  }

  /** @param {string} action */
  function act(action) {
    const [mine, theirs] = show([...setup, action], { routes: strategy }).routes;
    const count = strategy ? ` Blue needs ${plural(mine.length, "step")}, red ${theirs.length}.` : "";
    const solved = answers.includes(action);
    setStatus(solved ? lesson.praise + count : `Legal, but not the answer.${count} Press Reset to try again.`, solved);
    playOn.href = playOnUrl([...setup, action]);
  }
  reset();
  return root;
}

/** @param {import("./lessons.js").Opening} opening */
export function openingCard(opening) {
  const line = opening.line.split(" ");
  let ply = 0;
  let replyTimer = 0;
  const buttons = [
    button("Play it through", () => showPly(0), "small"),
    linkButton("Play on against the bot", playOnUrl(line), "small"),
  ];
  /** @param {string} action */
  const act = (action) =>
    action === line[ply] ? showPly(ply + 1) : setStatus(`This opening goes on with ${line[ply]}.`);
  const { root, setStatus, show } = card(opening, { act }, buttons);

  /** @param {number} next */
  function showPly(next) {
    clearTimeout(replyTimer);
    ply = next;
    const playable = ply < line.length && ply % 2 === 0;
    const position = show(line.slice(0, ply), { playable, hint: playable ? line[ply] : undefined });
    if (ply === line.length) setStatus(`${position.opening}: ${opening.line}`);
    else if (playable) setStatus(`Play ${line[ply]}.`);
    else replyTimer = setTimeout(showPly, REPLY_MS, ply + 1);
  }
  showPly(line.length);
  return root;
}
