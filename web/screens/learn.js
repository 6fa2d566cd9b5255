// Learn: the rules, strategy, openings and questions, a chapter to a URL.
import { setTitle } from "../shell/page.js";
import { notFound } from "../shell/router.js";
import { lessonCard, openingCard } from "../study/lesson-card.js";
import { OPENINGS, QUESTIONS, RULES, STRATEGY } from "../study/lessons.js";
import { h, linkButton } from "../ui/dom.js";

/** @param {string} intro @param {HTMLElement[]} cards */
const boards = (intro, cards) => [h("p", { class: "prose" }, intro), h("div", { class: "lessons" }, cards)];

/** @type {{path: string, name: string, title: string, body(signal: AbortSignal): HTMLElement[]}[]} */
const CHAPTERS = [
  {
    path: "/learn",
    name: "Rules",
    title: "How to play",
    body: (signal) =>
      boards(
        "Each turn, move your pawn or place a barricade. Try it: choose a dot to move, or a groove to build.",
        RULES.map((lesson) => lessonCard(lesson, false, signal)),
      ),
  },
  {
    path: "/learn/strategy",
    name: "Strategy",
    title: "How to win",
    body: (signal) =>
      boards(
        "Six ideas decide most games. You play blue in each.",
        STRATEGY.map((lesson) => lessonCard(lesson, true, signal)),
      ),
  },
  {
    path: "/learn/openings",
    name: "Openings",
    title: "Named openings",
    body: (signal) =>
      boards(
        "Every board names these when it sees them, also mirrored from left to right.",
        OPENINGS.map((opening) => openingCard(opening, signal)),
      ),
  },
  {
    path: "/learn/questions",
    name: "Questions",
    title: "Questions people ask",
    body: () => [
      h(
        "div",
        { class: "card stack questions" },
        QUESTIONS.map(([question, answer]) =>
          h("section", {}, h("h2", {}, question), h("p", { class: "soft" }, answer)),
        ),
      ),
    ],
  },
];

/** @type {import("../shell/router.js").Screen} */
export default function learn({ param, signal }) {
  const chapter = CHAPTERS.find(({ path }) => path === (param ? `/learn/${param}` : "/learn"));
  if (!chapter) return notFound();
  setTitle(chapter.title);
  const next = CHAPTERS[CHAPTERS.indexOf(chapter) + 1];
  const tabs = CHAPTERS.map((each) =>
    h("a", { href: each.path, "aria-current": each === chapter && "page" }, each.name),
  );
  return h(
    "div",
    { class: "page learn" },
    h(
      "div",
      { class: "row apart" },
      h("h1", {}, chapter.title),
      h("nav", { class: "tabs", "aria-label": "Chapters" }, tabs),
    ),
    chapter.body(signal),
    h(
      "div",
      { class: "row" },
      next && linkButton(`Next: ${next.name}`, next.path, "primary"),
      linkButton("Practice", "/practice"),
    ),
  );
}
