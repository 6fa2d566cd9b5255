// The console's explanation of a match, for endings that are slow or hard to stage on a real node.
import assert from "node:assert/strict";
import { test } from "node:test";
import { explain } from "../../web/console/match/story.js";

const at = (seconds, kind, more) => ({ at: seconds * 1000, kind, ...more });
const left = (seconds, cause, seat = 1) => at(seconds, "left", { seat, node: "n1", cause });
const ended = (more) => at(100, "ended", { seat: 1, cause: "abandonment", ...more });
const back = at(8, "returned", { seat: 1 });

for (const [promise, events, story, blame] of [
  [
    "a drain is the service's fault",
    [left(10, "drain"), ended()],
    /away for 1 min 30 s.*node n1.*shut down/,
    "service",
  ],
  ["so is a node without its store", [left(10, "cut_off"), ended()], /lost the store/, "service"],
  ["so is a hold", [left(10, "closed"), at(11, "held", { seat: 1 }), ended()], /closed the connection/, "service"],
  [
    "a fault that the player came back from is not",
    [left(5, "node_died"), back, left(10, "timed_out"), ended()],
    /went silent/,
    "none",
  ],
  [
    "nor is one that struck the winner",
    [left(10, "closed"), left(20, "drain", 0), ended()],
    /while Ada was away too/,
    "none",
  ],
  [
    "a fault during the absence leaves it open",
    [left(10, "closed"), at(20, "countdowns_restarted"), ended()],
    /closed/,
    "unclear",
  ],
  ["so does a gap during it", [left(10, "closed"), at(10, "gap", { cause: "lost" }), ended()], /closed/, "unclear"],
  ["so does a cause that was not stored", [left(10, "unknown"), ended()], /not recorded/, "unclear"],
  ["so does a missing departure", [ended()], /does not show when or why/, "unclear"],
  [
    "an unanswered nudge is no absence",
    [at(40, "nudged", { seat: 1 }), ended({ detail: "nudge_unanswered" })],
    /neither answered nor moved for 1 min 0 s/,
    "none",
  ],
  [
    "two who left at once",
    [left(10, "node_died", 0), left(10, "node_died"), ended({ uncounted: "both_left" })],
    /^Both players left/,
    "service",
  ],
  [
    "walking away names who stalled",
    [ended({ cause: "resignation", uncounted: "stalling" })],
    /^Bob walked away, because Ada had spent 1 min 39 s/,
    "none",
  ],
  [
    "a lost time is only a bound",
    [at(2, "gap"), at(2, "acted", { seat: 1, time_lost: true }), ended({ cause: "idle" })],
    /at most 1 min 38 s/,
    "unclear",
  ],
  [
    "a match that was played out is the players'",
    [left(5, "node_died"), back, ended({ cause: "goal" })],
    /^Ada won by reaching the goal/,
    "none",
  ],
]) {
  test(`explaining a match: ${promise}`, () => {
    const opening = [at(0, "seated", { seat: 0 }), at(0, "seated", { seat: 1 }), at(1, "acted", { seat: 0 })];
    const found = explain([...opening, ...events], (seat) => ["Ada", "Bob"][seat], 0);
    assert.match(found.story.filter(Boolean).join(""), story);
    assert.equal(found.verdict.blame, blame);
  });
}
