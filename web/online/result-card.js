// How an online match ended, what it changed, and what to do next.
import { isBusy } from "../net/retry.js";
import { delta, nameOf, sentence } from "../shell/format.js";
import { play } from "../shell/sound.js";
import { button, h, linkButton, keyedFill, setText } from "../ui/dom.js";
import { dropRematch, offerRematch, rematch, rematchChanged } from "./rematch.js";
import { messages } from "./session.js";

/** @import { Match, Result, Seat } from "../net/protocol.js" */

/** @param {Match} match @param {Result} result @param {Seat | null} seat */
export function resultText({ players }, { winner, reason, uncounted }, seat) {
  if (uncounted === "both_left") {
    return { title: "Both players left", detail: "Both connections dropped at once, and neither came back." };
  }
  const loser = 1 - winner;
  /** @param {number} each */
  const name = (each, me = "You") => (each === seat ? me : nameOf(players[each]));
  /** @type {Record<Result["reason"], string | undefined>} */
  const details = {
    goal: `${name(winner)} reached the goal.`,
    resignation: `By resignation: ${name(loser, "you")} gave up the match.`,
    abandonment: `By abandonment: ${name(loser, "you")} stayed away too long.`,
    idle: `${name(loser)} took too long to move.`,
  };
  return {
    title: loser === seat ? "You lost" : `${name(winner)} won`,
    detail: details[reason] ?? `Decided by ${reason}.`,
  };
}

/** @param {Match} match @param {Result} result @param {Seat | null} seat */
function changes({ ranked, players }, { rating_change, trophy_change, uncounted }, seat) {
  if (uncounted) return h("p", { class: "fine" }, "Not counted: no rating, trophies or record changed.");
  if (!ranked) return h("p", { class: "fine" }, "A friendly match: no rating changed.");
  const parts =
    seat === null
      ? players.map((player, each) => [`${nameOf(player)} `, delta(rating_change[each])])
      : [
          [`Elo ${players[seat].rating + rating_change[seat]} `, delta(rating_change[seat])],
          ["Trophies ", delta(trophy_change[seat])],
        ];
  return h(
    "p",
    { class: "changes" },
    parts.map((part) => h("span", {}, part)),
  );
}

/** @param {Match} match @param {Result} result @param {Seat | null} seat @param {AbortSignal} signal */
export function resultCard(match, result, seat, signal) {
  const id = match.match;
  const { title, detail } = resultText(match, result, seat);
  const row = h("div", { class: "row", "aria-live": "polite" });
  const showRow = keyedFill(row);
  const opponent = seat === null ? null : match.players[1 - seat].name;

  const problem = h("p", { class: "error", role: "alert" });
  // Before a rematch is requested, a refusal is about a late action, and the board shows it.
  let requested = false;
  messages.on((message) => {
    if (requested && message.type === "refused" && !isBusy(message)) setText(problem, sentence(message.message));
  }, signal);

  function request() {
    requested = true;
    setText(problem, "");
    offerRematch(id);
  }

  function render() {
    setText(problem, "");
    const by = rematch.match === id ? rematch.by : null;
    showRow(by, () => {
      if (by === "them") {
        const answers = [button("Accept", request, "primary"), button("Decline", () => dropRematch(id))];
        return [h("p", {}, h("b", {}, `${opponent} offers a friendly rematch.`)), answers];
      }
      if (by === "me")
        return [h("p", {}, `Waiting for ${opponent} to accept…`), button("Withdraw", () => dropRematch(id))];
      return [
        linkButton("Find a Match", "/search", "primary"),
        opponent !== null && button("Rematch", request),
        linkButton("Review", `/review/${id}`),
      ];
    });
  }
  render();
  rematchChanged.on(() => {
    render();
    if (rematch.match !== id || rematch.by !== "them") return;
    play("start");
    row.scrollIntoView({ block: "nearest" });
  }, signal);
  signal.addEventListener("abort", () => dropRematch(id));

  const summary = h("div", {}, h("h2", {}, title), h("p", { class: "soft" }, detail), changes(match, result, seat));
  return h("section", { class: "result card", tabindex: -1, "aria-label": "Result" }, summary, problem, row);
}
