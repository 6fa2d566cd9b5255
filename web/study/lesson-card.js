// The small boards of Learn: a position to solve, or an opening to play through.
import { Board, piecesAfter } from "../board/board.js";
import { isBarricade } from "../board/geometry.js";
import { makePlayable } from "../board/input.js";
import { plural } from "../shell/format.js";
import { announce } from "../shell/page.js";
import { play } from "../shell/sound.js";
import { announcePreview, announceRefusal } from "../table/feedback.js";
import { engine, explain } from "../table/rules.js";
import { button, h, linkButton, setText } from "../ui/dom.js";
import { playOnUrl } from "./links.js";
import { linesOf } from "./openings.js";
import { tickFor } from "./ticks.js";

// Longer than a double click, whose second half must not be taken for blue's next action.
const REPLY_MS = 550;
const BLUE = 0;

/** Like "c1v, d1v or e1v". @param {string[]} actions */
const anyOf = (actions) => actions.join(", ").replace(/, (\w+)$/, " or $1");

/**
 * @typedef {object} CardParts
 * @property {string} title
 * @property {string[]} texts
 * @property {string[]} statuses The longest that it may show. Room is kept for them, so that nothing below moves.
 * @property {HTMLElement[]} buttons
 * @property {(action: string) => void} act
 * @property {() => string} whyIdle What to say when the board is pressed while it takes no action.
 * @property {(action: string) => void} [tried] An illegal action was tried on purpose.
 */

/** @param {CardParts} parts @param {AbortSignal} signal */
function card({ title, texts, statuses, buttons, act, tried, whyIdle }, signal) {
  /** @type {string[]} */
  let shown = [];
  const board = new Board();
  const { confirmBar } = makePlayable(board, (action) => explain(shown, action, ["your own", "red's"]), {
    acted(action) {
      play(isBarricade(action) ? "barricade" : "pawn");
      act(action);
    },
    refused(action, reason) {
      tried?.(action);
      announceRefusal(reason);
    },
    previewed(preview) {
      if (preview.by === "touch") {
        dock.classList.add("touched");
        // A finger cannot confirm an illegal barricade, so its tap is the try. A mouse or a key may be passing by.
        if (preview.reason) tried?.(preview.address);
      }
      announcePreview(preview);
    },
    pressedIdle() {
      board.set({ note: whyIdle() });
      announce(whyIdle());
    },
  });
  // The bar has a place of its own, which stays when the bar goes: a second tap there meets nothing.
  const dock = h("div", { class: "lesson-dock" }, confirmBar, h("p", {}, "Tap the board, then confirm here."));
  // A phone passes a tap on something that takes no clicks to the nearest thing that does.
  dock.addEventListener("click", () => {});
  const status = h("p", { role: "status" });
  const room = statuses.map((text) => h("span", { "data-room": `✓ ${text}`, "aria-hidden": "true" }));
  const tick = tickFor(title, signal);
  return {
    root: h(
      "section",
      { class: "lesson card" },
      h("div", { class: "lesson-head" }, h("h2", {}, title), tick.root),
      h(
        "div",
        { class: "lesson-text soft" },
        texts.map((text) => h("p", {}, text)),
      ),
      h("div", { class: "task" }, status, room),
      h("div", { class: "lesson-stage" }, board.root, dock),
      h("div", { class: "lesson-foot row" }, buttons),
    ),
    /** @param {string} text @param {boolean} [solved] */
    setStatus(text, solved = false) {
      setText(status, solved ? `✓ ${text}` : text);
      status.classList.toggle("gain", solved);
      if (solved) tick.earn();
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
        note: null,
      });
      return position;
    },
  };
}

/**
 * @param {import("./lessons.js").Lesson} lesson
 * @param {boolean} strategy Whether routes are counted, and the bot is offered.
 * @param {AbortSignal} signal
 */
export function lessonCard(lesson, strategy, signal) {
  const setup = lesson.setup.split(" ");
  const answers = lesson.answers.split(" ");
  const playOn = linkButton("Play on against the bot", "", "small");
  const buttons = [button("Reset", () => reset(), "small"), button("Show me", () => reset(answers[0]), "small")];
  const { root, setStatus, show } = card(
    {
      title: lesson.title,
      texts: [lesson.text],
      statuses: [lesson.task, outcome(true, 88, 88), outcome(false, 88, 88)],
      buttons: strategy ? [...buttons, playOn] : buttons,
      act,
      whyIdle: () => "Press Reset to try again.",
      tried: (action) => answers.includes(action) && setStatus(lesson.praise, true),
    },
    signal,
  );

  /** @param {boolean} solved @param {number} mine @param {number} theirs */
  function outcome(solved, mine, theirs) {
    const count = strategy ? ` Blue needs ${plural(mine, "step")}, red ${theirs}.` : "";
    return solved ? lesson.praise + count : `Legal, but not the answer.${count} Press Reset to try again.`;
  }

  /** @param {string} [hint] */
  function reset(hint) {
    show(setup, { playable: true, hint });
    setStatus(hint ? `Try ${hint}.` : lesson.task);
    playOn.href = playOnUrl(setup, BLUE);
  }

  /** @param {string} action */
  function act(action) {
    const { routes, winner } = show([...setup, action], { routes: strategy });
    const solved = answers.includes(action);
    setStatus(outcome(solved, routes[0].length, routes[1].length), solved);
    playOn.href = playOnUrl(winner === null ? [...setup, action] : setup, BLUE);
  }
  reset();
  return root;
}

/** @param {import("./lessons.js").Opening} opening @param {AbortSignal} signal */
export function openingCard({ name, text, verdict }, signal) {
  const lines = linesOf(name);
  /** @type {string[]} */
  let played = [];
  let replyTimer = 0;
  const playOn = linkButton("Play on against the bot", "", "small");
  /** @param {string[]} line */
  const named = (line) => `${name}: ${line.join(" ")}`;
  /** @param {string[]} actions */
  const goesOn = (actions) => `This opening goes on with ${anyOf(actions)}.`;
  const { root, setStatus, show } = card(
    {
      title: `The ${name}`,
      texts: verdict ? [text, verdict] : [text],
      statuses: [...lines.map(named), goesOn(lines.map((line) => line[line.length - 1]))],
      buttons: [button("Play it through", () => showAfter([]), "small"), playOn],
      whyIdle: () => (choices().length ? "Wait for red's answer." : "Press Play it through to try this opening."),
      act: (action) =>
        choices().includes(action) ? showAfter([...played, action], true) : setStatus(goesOn(choices())),
    },
    signal,
  );

  const openLines = () => lines.filter((line) => played.every((action, ply) => action === line[ply]));
  const choices = () => [...new Set(openLines().flatMap((line) => line[played.length] ?? []))];

  /** @param {string[]} actions @param {boolean} [byPlayer] Whether the player got here, and was not just shown it. */
  function showAfter(actions, byPlayer = false) {
    clearTimeout(replyTimer);
    played = actions;
    const next = choices();
    const playable = next.length > 0 && played.length % 2 === BLUE;
    show(played, { playable, hint: playable ? next[0] : undefined });
    playOn.href = playOnUrl(openLines()[0], BLUE);
    if (!next.length) setStatus(named(played), byPlayer);
    else if (playable) setStatus(`Play ${anyOf(next)}.`);
    else {
      setStatus(`Red answers ${next[0]}.`);
      replyTimer = setTimeout(showAfter, REPLY_MS, [...played, next[0]], true);
    }
  }
  showAfter(lines[0]);
  return root;
}
