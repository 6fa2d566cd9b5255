// The start of a review: a box for a game record in any of the usual styles.
import { sentence } from "../shell/format.js";
import { setTitle } from "../shell/page.js";
import { navigate } from "../shell/router.js";
import { practiceReviewUrl, reviewUrl } from "../study/links.js";
import { savedGame } from "../study/saved-game.js";
import { engine } from "../table/rules.js";
import { h, linkButton } from "../ui/dom.js";

/** The review that a link of this site leads to, with its players and its position. @param {string} text */
function linkedReview(text) {
  const link = text.trim();
  const path =
    link.startsWith(location.origin) &&
    /^\/(?:review|match)(\/\w+(?:[?#]\S*)?)$/.exec(link.slice(location.origin.length));
  return path && `/review${path[1]}`;
}

/** @type {import("../shell/router.js").Screen} */
export default function paste({ memory }) {
  setTitle("Review a game");
  const box = h("textarea", {
    id: "record",
    class: "record-box",
    rows: 7,
    placeholder: "1. e2 e8  2. e3 e7  3. e4 e6  4. c1v …",
    autocapitalize: "none",
    spellcheck: "false",
    "aria-describedby": "record-problem",
  });
  box.value = String(memory.text ?? "");
  box.addEventListener("input", () => (memory.text = box.value));
  const problem = h("p", { id: "record-problem", class: "error", role: "alert" });

  /** @param {SubmitEvent} event */
  function onsubmit(event) {
    event.preventDefault();
    const url = linkedReview(box.value);
    if (url) return void navigate(url);
    const record = engine.parseRecord(box.value);
    if (record.ok && record.actions.length) {
      navigate(reviewUrl(record.actions), { memory: { note: record.note } });
      return;
    }
    problem.textContent = sentence(record.ok ? "This record holds no actions" : record.message);
    box.ariaInvalid = "true";
    box.focus();
  }

  const practised = savedGame();
  const styles =
    "Paste a record from here, Board Game Arena, OpenSpiel or an older source, a match's JSON, or a review link. " +
    "Move numbers and comments are fine.";
  return h(
    "div",
    { class: "page medium" },
    h(
      "form",
      { class: "card stack", onsubmit },
      h("h1", {}, "Review a game"),
      h("p", { class: "soft" }, styles),
      h("div", { class: "field" }, h("label", { for: "record" }, "Game record"), box),
      problem,
      h(
        "div",
        { class: "row" },
        h("button", { class: "button primary" }, "Review"),
        practised && practised.actions.length > 0 && linkButton("My last practice game", practiceReviewUrl(practised)),
      ),
      h("p", { class: "fine" }, "To review an online match, open it from a player's profile."),
    ),
  );
}
