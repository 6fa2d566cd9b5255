// Every lesson and opening of Learn agrees with its own words and with the engine.
import assert from "node:assert/strict";
import { test } from "node:test";
import { isBarricade } from "../../web/board/geometry.js";
import { OPENINGS, RULES, STRATEGY } from "../../web/study/lessons.js";
import { isMistake } from "../../web/study/mistakes.js";
import { linesOf, taughtOpening } from "../../web/study/openings.js";
import { engine } from "./harness/engine.js";

const [BLUE, RED] = [0, 1];
const SQUARES = [..."abcdefghi"].flatMap((file) => [..."123456789"].map((rank) => file + rank));
const BARRICADES = SQUARES.filter((square) => /[a-h][1-8]/.test(square)).flatMap((at) => [`${at}h`, `${at}v`]);

const file = (address) => address.charCodeAt(0) - 96;
const rank = (address) => Number(address[1]);
const sorted = (items) => [...new Set(items)].sort();
const steps = (game) => engine.distances(game).at(-1);
/** The two squares that a barricade along a rank shuts from above. */
const under = (barricade) =>
  SQUARES.filter((at) => barricade[2] === "h" && at[1] === barricade[1] && [0, 1].includes(file(at) - file(barricade)));
/** The files on which a pawn can still cross from this rank to the next. */
const gaps = (game, from) => [..."abcdefghi"].filter((each) => !game.flatMap(under).includes(each + from)).join("");

/** An action of blue's in a lesson's position, with what it changes. */
function trial(setup, action) {
  const refusal = engine.check(setup, action);
  const game = refusal ? setup : [...setup, action];
  const [before, after] = [engine.position(setup), engine.position(game)];
  const cost = [BLUE, RED].map((seat) => after.routes[seat].length - before.routes[seat].length);
  return { setup, action, refusal, game, before, after, cost, blue: before.pawns[BLUE], red: before.pawns[RED] };
}

// For each lesson: its task as a predicate, and each phrase that holds a number or a claim, with whether it is true
// of an answer.
const MEANINGS = {
  "Blue is one step from the flags. Win the game.": {
    fits: ({ after }) => after.winner === BLUE,
    claims: ({ before, action }) => ({
      "Blue starts on e1": engine.position([]).pawns[BLUE] === "e1",
      "any square of rank 9": rank(action) === 9,
      "Red starts on e9": engine.position([]).pawns[RED] === "e9",
      "wins on rank 1": rank(before.routes[RED].at(-1)) === 1,
      "one step from the flags": before.routes[BLUE].length === 1,
    }),
  },
  "The way ahead is shut. Step towards the nearer end of the barricade.": {
    fits({ setup, action, blue }) {
      const toEnd = (from) => Math.min(...[...gaps(setup, rank(blue))].map((gap) => Math.abs(file(gap) - file(from))));
      return !isBarricade(action) && toEnd(action) < toEnd(blue);
    },
    claims: ({ setup, action, blue, after }) => ({
      "A turn is one action": after.turn === RED,
      "steps one square": Math.abs(file(action) - file(blue)) + Math.abs(rank(action) - rank(blue)) === 1,
      "The way ahead is shut": engine.check(setup, blue[0] + (rank(blue) + 1)).rule === "blocked",
      "From f2 the way is open": action === "f2" && after.routes[BLUE].every((square) => square[0] === "f"),
    }),
  },
  "Place a barricade that blocks red's next step forward.": {
    fits: ({ after, red }) => !after.legal.includes(red[0] + (rank(red) - 1)),
    claims: ({ action, before, cost }) => ({
      "one of your ten barricades": before.barricadesLeft[BLUE] === 10,
      "two squares long": under(action).length === 2,
      "has to walk round it": cost[RED] > 0,
    }),
  },
  "Jump over the red pawn.": {
    fits: ({ action, red }) => action === red[0] + (rank(red) + 1),
    claims: ({ action, blue, after }) => ({
      "the one to move may jump": after.pawns[BLUE] === action,
      "Two squares in one turn": rank(action) - rank(blue) === 2,
    }),
  },
  "The straight jump is shut. Land beside the red pawn.": {
    fits: ({ action, red }) =>
      !isBarricade(action) && rank(action) === rank(red) && Math.abs(file(action) - file(red)) === 1,
    claims: ({ action, before, blue, red }) => ({
      "The straight jump is shut": !before.legal.includes(red[0] + (rank(red) + 1)),
      "moves diagonally": file(action) !== file(blue) && rank(action) !== rank(blue),
    }),
  },
  "Try to shut the red pawn in.": {
    fits: ({ refusal }) => refusal?.rule === "cuts_route" && refusal.seat === RED,
    claims: ({ refusal }) => ({ "never close the last one": refusal.rule === "cuts_route" }),
  },
  "Left or right? Take the step that shortens your route.": {
    fits: ({ action, cost }) => !isBarricade(action) && cost[BLUE] < 0,
    claims: ({ setup, action, blue, before }) => ({
      "the two shortest routes": before.routes.length === 2,
      "Left is one step shorter":
        file(action) < file(blue) && steps([...setup, "f4"])[BLUE] - steps([...setup, action])[BLUE] === 1,
    }),
  },
  "Find the barricade that costs red two steps and you none.": {
    fits: ({ action, cost }) => isBarricade(action) && cost[RED] === 2 && cost[BLUE] === 0,
    claims: ({ cost }) => ({
      // A pronoun, not a count.
      "One that delays you both equally": true,
      "costs red two steps and you none": cost[RED] === 2 && cost[BLUE] === 0,
      "Two steps for one turn": cost[RED] - cost[BLUE] === 2,
    }),
  },
  "Red is one step from winning, but has no barricades. Win the race with your last one.": {
    // Red moves next, and so wins a level race.
    fits: ({ action, game }) => isBarricade(action) && steps(game)[BLUE] < steps(game)[RED],
    claims: ({ before, after, game }) => ({
      "Keep one or two": [1, 2].includes(before.barricadesLeft[BLUE]),
      "with none left, you may be the one walking": before.barricadesLeft[RED] === 0,
      "Red is one step from winning": before.routes[RED].length === 1,
      "has no barricades": before.barricadesLeft[RED] === 0,
      "your last one": after.barricadesLeft[BLUE] === 0,
      "Red has no answer": engine.analyse(game, game.length).evaluation === 1,
    }),
  },
  "Red has denied your jump, and is about to jump you. Deny it with a barricade behind your pawn.": {
    fits: ({ action, blue }) => under(action).includes(blue[0] + (rank(blue) - 1)),
    claims: ({ setup, before, after }) => ({
      "Red has denied your jump": !before.legal.includes("e7"),
      "about to jump you": engine.check([...setup, "a1h"], "e4") === null,
      "red can only jump to your side":
        !after.legal.includes("e4") && ["d5", "f5"].every((at) => after.legal.includes(at)),
    }),
  },
  "Red has built on the left. Build within files e to i, so that red's route grows and yours does not.": {
    fits: ({ action, cost }) => isBarricade(action) && action[0] >= "e" && cost[RED] > 0 && cost[BLUE] === 0,
    claims({ setup, before, cost }) {
      const built = before.barricades.map(({ address }) => address);
      // From left to right, from top to bottom, and both.
      const copies = built.flatMap((at) => [`h${rank(at)}h`, `a${9 - rank(at)}h`, `h${9 - rank(at)}h`]);
      return {
        "gains nothing": copies.every((copy) => trial(setup, copy).cost[RED] === 0),
        "Red has built on the left": before.barricades.every(({ address, seat }) => seat === RED && address[0] === "a"),
        "costs red a step, and you nothing": cost[RED] === 1 && cost[BLUE] === 0,
      };
    },
  },
  "Red could still close your gap on the left. Make it the only gap.": {
    fits: ({ game }) => gaps(game, 5) === "a",
    claims: ({ setup, game, after }) => ({
      "yourself one that they cannot": gaps(game, 5).length === 1,
      "could still close your gap": engine.check([...setup, "h1h", "a5v", "f1h"], "a6h") === null,
      "must now stay open": engine.check([...game, "a5v", "f1h"], "a6h").rule === "cuts_route",
      "all the way over to it": after.routes[RED].includes("a5"),
    }),
  },
};

test("every lesson accepts exactly the actions that fit its words", () => {
  for (const { title, setup, task, answers, refused = false } of [...RULES, ...STRATEGY]) {
    assert.ok(MEANINGS[task], `${title}: say in MEANINGS what its task asks for`);
    assert.equal(engine.position(setup.split(" ")).turn, BLUE, title);
    const fitting = [...SQUARES, ...BARRICADES]
      .filter((action) => Boolean(engine.check(setup.split(" "), action)) === refused)
      .filter((action) => MEANINGS[task].fits(trial(setup.split(" "), action)));
    assert.deepEqual(sorted(answers.split(" ")), sorted(fitting), title);
  }
});

test("every number and claim of a lesson is true of each of its answers", () => {
  const number = /\d|\b(one|two|three|four|five|six|seven|eight|nine|ten|none)\b/i;
  for (const { title, text, setup, task, answers, praise } of [...RULES, ...STRATEGY]) {
    for (const answer of answers.split(" ")) {
      let unchecked = `${text} ${task} ${praise}`;
      for (const [phrase, isTrue] of Object.entries(MEANINGS[task].claims(trial(setup.split(" "), answer)))) {
        assert.ok(unchecked.includes(phrase), `${title} no longer says "${phrase}"`);
        assert.ok(isTrue, `${title}: "${phrase}" is untrue of ${answer}`);
        unchecked = unchecked.replace(phrase, "…");
      }
      assert.doesNotMatch(unchecked, number, `${title} has a number that nothing checks`);
    }
  }
  assert.equal(STRATEGY.length, 6, "the chapter promises six ideas");
});

test("review calls no answer of a strategy lesson a mistake", () => {
  for (const { title, setup, answers } of STRATEGY) {
    for (const answer of answers.split(" ")) {
      const game = [...setup.split(" "), answer];
      assert.equal(isMistake(engine.analyse(game, game.length - 1), answer), false, `${title}: ${answer}`);
    }
  }
});

const addressesIn = (text) => sorted(text.match(/\b[a-i]\d[hv]?\b/g) ?? []);

test("an opening's lines are those that its card and the engine name, with their mirrors", () => {
  const mirrored = (at) => String.fromCharCode(96 + (isBarricade(at) ? 9 : 10) - file(at)) + at.slice(1);
  assert.deepEqual(
    OPENINGS.map(({ name }) => name),
    engine.openings().map(({ name }) => name),
  );
  for (const { name, text } of OPENINGS) {
    const lines = linesOf(name);
    assert.deepEqual(sorted(lines.map(String)), sorted(lines.map((line) => String(line.map(mirrored)))));
    for (const address of addressesIn(text)) assert.ok(lines.flat().includes(address), `${name}: ${address}`);
    for (const line of lines) {
      const ends = BARRICADES.filter((at) => !engine.check(line.slice(0, -1), at))
        .map((at) => line.with(-1, at))
        .filter((game) => engine.position(game).opening === name);
      const taught = lines.filter((other) => String(other.slice(0, -1)) === String(line.slice(0, -1)));
      assert.deepEqual(sorted(ends.map(String)), sorted(taught.map(String)));
    }
  }
});

test("an opening's card names every action that review dislikes, and no other", () => {
  const findings = {};
  for (const { name, verdict = "" } of OPENINGS) {
    const [disliked, better = ""] = verdict.split(" as mistakes: the bot would rather ");
    for (const line of linesOf(name)) {
      for (const [index, action] of line.entries()) {
        const finding = (findings[line.slice(0, index + 1)] ??= engine.analyse(line, index));
        assert.equal(addressesIn(disliked).includes(action), isMistake(finding, action), `${line}: ${action}`);
        if (!isMistake(finding, action)) continue;
        const forward = engine.position(line.slice(0, index)).routes[index % 2][0];
        assert.equal(better, finding.best === forward ? "step forward." : `play ${finding.best}.`);
      }
    }
    for (const address of addressesIn(disliked)) assert.ok(linesOf(name).flat().includes(address));
  }
});

test("an action is taught only while the game follows an opening or its mirror", () => {
  const taught = (game) => game.split(" ").map((_, index) => taughtOpening(game.split(" "), index));
  const countered = ["Reed", "Reed, countered", "Reed", "Reed, countered", null];
  assert.deepEqual(taught("c6h a6h f6h h6h e2"), countered);
  assert.deepEqual(taught("f6h h6h c6h a6h e3h"), countered);
  assert.deepEqual(taught("f6h e8 c6h a6h"), ["Reed", null, "Reed", null]);
  assert.deepEqual(taught("c6h b2v f6h"), ["Reed", null, "Reed"]);
  assert.deepEqual(taught("c6h a6h e2 h6h f6h"), ["Reed", "Reed, countered", null, null, null]);
  for (const last of ["c1v", "d1v", "e1v", "f1v"])
    assert.deepEqual(taught(`e2 e8 e3 e7 e4 e6 ${last}`), [...Array(6).fill(null), "Shiller"]);
  for (const game of ["e2 e8 e3 e7 e4 e6 b1v", "e2 e8 e3 e7 e4 d7 c1v", "e2 c6h e3 f6h"])
    assert.deepEqual(sorted(taught(game)), [null]);
  assert.deepEqual([taughtOpening([], 0), taughtOpening(["c6h"], 2), taughtOpening(["c6h"], -1)], [null, null, null]);
});
