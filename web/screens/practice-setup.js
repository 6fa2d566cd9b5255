// Before a practice game: the opponent, the level and the side, from the start or from a linked position.
import { Board, piecesAfter } from "../board/board.js";
import { seatAt } from "../board/geometry.js";
import { pawnIcon } from "../board/pieces.js";
import { showDialog } from "../shell/dialog.js";
import { plural, sentence } from "../shell/format.js";
import { messagePage, setTitle } from "../shell/page.js";
import { navigate } from "../shell/router.js";
import { linkedGame, linkOptions } from "../study/links.js";
import { isUnfinished, LEVELS, savedGame, saveGame } from "../study/saved-game.js";
import { h, linkButton, setText } from "../ui/dom.js";

/** @import { PracticeGame } from "../study/saved-game.js" */
/** @import { Child } from "../ui/dom.js" */

const LEVEL_DESCRIPTIONS = [
  "a gentle first opponent.",
  "punishes a careless step.",
  "plans its barricades.",
  "makes few mistakes.",
  "thinks for up to a second, and shows no mercy.",
];

/** @param {string} legend @param {string} name @param {string} chosen @param {[string, ...Child[]][]} options */
function choices(legend, name, chosen, options) {
  const labels = options.map(([value, ...content]) =>
    h("label", {}, h("input", { type: "radio", name, value, checked: value === chosen }), content),
  );
  return h("fieldset", {}, h("legend", {}, legend), h("div", { class: "choices" }, labels));
}

/** @param {PracticeGame} game */
const describe = ({ level, actions }) =>
  `${level ? `Level ${level}` : "Two people"}, ${plural(actions.length, "action")} in`;

/** @param {PracticeGame} game */
const resumeOffer = (game) =>
  h(
    "div",
    { class: "offer row apart" },
    h("div", {}, describe(game), h("p", { class: "fine" }, "A new game replaces it.")),
    linkButton("Continue", "/practice/game"),
  );

/** @type {import("../shell/router.js").Screen} */
export default function practiceSetup({ query, signal }) {
  const record = linkedGame();
  if (!record.ok)
    return messagePage(
      "This position cannot be read",
      sentence(record.message),
      linkButton("Practice", "/practice", "primary"),
    );
  const { actions } = record;
  setTitle("Practice");
  const last = savedGame();
  const turn = seatAt(actions.length);
  const linked = actions.length > 0;
  const link = linkOptions(query);
  // A position is played on as its link says, and a new game as the last one was.
  const isForTwo = linked ? link.level === 0 : last?.level === 0;
  const side = linked ? (link.side ?? turn) : last?.byLot ? "lot" : (last?.seat ?? 0);
  const offered = !linked && last && isUnfinished(last) ? last : null;

  const opponent = choices("Opponent", "opponent", isForTwo ? "person" : "bot", [
    ["bot", "The bot"],
    ["person", "Two at one screen"],
  ]);
  const levels = choices(
    "Level",
    "level",
    String(link.level || last?.level || 1),
    LEVELS.map((_, index) => [String(index + 1), index + 1]),
  );
  const description = h("p", { class: "fine", "aria-live": "polite" });
  const sides = choices("Your side", "side", String(side), [
    ["0", pawnIcon(0), linked ? "Blue" : "First"],
    ["lot", h("span", { class: "pawns" }, pawnIcon(0), pawnIcon(1)), "By lot"],
    ["1", pawnIcon(1), linked ? "Red" : "Second"],
  ]);
  const botOptions = h("div", { class: "stack" }, h("div", { class: "field" }, levels, description), sides);
  const start = h("button", { class: "button primary large" }, linked ? "Play on" : "Start");
  const form = h("form", { class: "stack", onchange: render, onsubmit }, opponent, botOptions, start);

  /** @param {string} name */
  const chosen = (name) => new FormData(form).get(name);

  function render() {
    const index = Number(chosen("level")) - 1;
    botOptions.hidden = chosen("opponent") !== "bot";
    setText(description, `${LEVELS[index]}: ${LEVEL_DESCRIPTIONS[index]}`);
  }

  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    const saved = savedGame();
    // No question is needed about a game that this screen shows.
    if (saved && isUnfinished(saved) && saved.id !== offered?.id) {
      const body = `Your unfinished game would be lost: ${describe(saved).toLowerCase()}.`;
      const question = { title: "Replace your practice game?", body, no: "Keep it", yes: "Replace it", signal };
      if (!(await showDialog(question))) return;
    }
    const level = chosen("opponent") === "bot" ? Number(chosen("level")) : 0;
    const byLot = chosen("side") === "lot";
    const seat = level ? seatAt(byLot ? Math.floor(Math.random() * 2) : Number(chosen("side"))) : 0;
    saveGame({ id: Math.random(), level, seat, byLot, actions, start: actions.length, routes: saved?.routes ?? false });
    navigate("/practice/game");
  }
  render();

  const picture = linked && h("div", { class: "thumbnail" }, new Board({ ...piecesAfter(actions), turn }).root);
  const about = linked
    ? `From this position, with ${turn ? "red" : "blue"} to move.`
    : "Free, even offline, and it never changes your rating.";
  return h(
    "div",
    { class: "page narrow" },
    h(
      "div",
      { class: "card stack" },
      h("h1", {}, "Practice"),
      h("p", { class: "soft" }, about),
      picture || (offered && resumeOffer(offered)),
      form,
    ),
  );
}
