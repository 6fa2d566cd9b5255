// Learn: that its lessons and openings are right, and how a player meets them.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Engine } from "../../web/engine/engine.js";
import { isMistake } from "../../web/study/analysis.js";
import { OPENINGS, RULES, STRATEGY } from "../../web/study/lessons.js";
import { linesOf, taughtOpening } from "../../web/study/openings.js";
import { click, myTurn, pointOf } from "./harness/board.js";
import { PHONE, press, sees, SMALL_PHONE, visit } from "./harness/browser.js";
import { assertFits, doubleTextSize } from "./harness/layout.js";
import { ROOT, startNode } from "./harness/processes.js";

const node = await startNode();
const wasm = await WebAssembly.instantiate(readFileSync(join(ROOT, "web/engine/engine.wasm")));
const engine = new Engine(wasm.instance);

const CHAPTERS = [
  ["Rules", RULES],
  ["Strategy", STRATEGY],
];
const [BLUE, RED] = [0, 1];
const SQUARES = [..."abcdefghi"].flatMap((file) => [..."123456789"].map((rank) => file + rank));
const BARRICADES = SQUARES.filter((square) => /[a-h][1-8]/.test(square)).flatMap((at) => [`${at}h`, `${at}v`]);

const file = (address) => address.charCodeAt(0) - 96;
const rank = (address) => Number(address[1]);
const isBarricade = (address) => address.length === 3;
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

const cardOf = (page, name) => page.locator(".lesson", { has: page.getByRole("heading", { name, exact: true }) });
const buttonOf = (card, name) => card.getByRole("button", { name, exact: true });
const playOnOf = (card) => card.getByRole("link", { name: "Play on against the bot" });
const statusOf = (card) => card.getByRole("status").textContent();
const ticked = (page) => page.locator(".lesson:has(.tick:visible) h2").allTextContents();
const middle = ({ x, y, width, height }) => ({ x: x + width / 2, y: y + height / 2 });
/** The address that links.js gives for playing on from these actions as blue. */
const asBlue = (page, actions) =>
  page.evaluate(async (actions) => {
    const { playOnUrl } = await import(new URL("study/links.js", document.querySelector("script[type=module]").src));
    return playOnUrl(actions, 0);
  }, actions);

test("every lesson can be solved with each of its answers, and not with another action", async (t) => {
  const page = await visit(t, node, "/learn");
  for (const [chapter, lessons] of CHAPTERS) {
    await press(page, chapter);
    for (const { title, answers, praise } of lessons) {
      const card = cardOf(page, title);
      for (const answer of answers.split(" ")) {
        await buttonOf(card, "Reset").dispatchEvent("click");
        await click(page, answer, card);
        await card.getByText(`✓ ${praise}`).waitFor();
      }
    }
  }
  const card = page.locator(".lesson").first();
  await buttonOf(card, "Reset").click();
  await click(page, "f4", card);
  await card.getByText("Legal, but not the answer").waitFor();
  await playOnOf(card).click();
  await press(page, "Play on");
  await page.locator(".action-list button").first().waitFor();
  const game = [...STRATEGY[0].setup.split(" "), "f4"];
  assert.deepEqual((await page.locator(".action-list button").allTextContents()).slice(0, game.length), game);
});

test("Play on keeps the learner blue, and never leads to a won position", async (t) => {
  for (const { title, setup } of STRATEGY) {
    for (const action of engine.position(setup.split(" ")).legal)
      assert.equal(engine.position([...setup.split(" "), action]).winner, null, title);
  }
  const page = await visit(t, node, "/learn/strategy");
  const { title, setup, answers } = STRATEGY[0];
  const card = cardOf(page, title);
  assert.equal(await playOnOf(card).getAttribute("href"), await asBlue(page, setup.split(" ")));
  await click(page, answers, card);
  assert.equal(await playOnOf(card).getAttribute("href"), await asBlue(page, [...setup.split(" "), answers]));
});

test("only a click or Enter shuts red in: passing over the groove does not", async (t) => {
  const page = await visit(t, node, "/learn");
  const { title, task, praise } = RULES.find(({ refused }) => refused);
  const card = cardOf(page, title);
  const refusal = card.locator(".board-note", { hasText: "cut off red's last route" });
  const { x, y } = await pointOf(card, "e7h");
  await page.mouse.move(x, y);
  await refusal.waitFor();
  assert.equal(await statusOf(card), task);
  await click(page, "e7", card);
  await page.mouse.move(0, 0);
  await card.locator(".board").focus();
  for (const key of ["Escape", " ", ...Array(6).fill("ArrowUp")]) await page.keyboard.press(key);
  await refusal.waitFor();
  assert.deepEqual([await statusOf(card), await ticked(page)], [task, []]);
  await page.keyboard.press("Enter");
  assert.deepEqual([await statusOf(card), await ticked(page)], [`✓ ${praise}`, [title]]);
});

test("each opening can be played through in every way that it has, mirrors included", async (t) => {
  const page = await visit(t, node, "/learn/openings", { prepare: (page) => page.clock.install() });
  for (const { name, verdict } of OPENINGS) {
    const card = cardOf(page, `The ${name}`);
    await card.getByText(verdict).waitFor();
    assert.ok(!(await ticked(page)).includes(`The ${name}`));
    for (const line of linesOf(name)) {
      await buttonOf(card, "Play it through").dispatchEvent("click");
      for (const action of line.filter((_, ply) => ply % 2 === BLUE)) {
        assert.match(await statusOf(card), new RegExp(`^Play .*${action}`));
        await click(page, action, card);
        await page.clock.fastForward(1000);
      }
      assert.equal(await statusOf(card), `✓ ${name}: ${line.join(" ")}`);
      assert.equal(await playOnOf(card).getAttribute("href"), await asBlue(page, line));
    }
  }
  assert.equal((await ticked(page)).length, OPENINGS.length);
  const reed = cardOf(page, "The Reed");
  await buttonOf(reed, "Play it through").click();
  await click(page, "e2", reed);
  assert.equal(await statusOf(reed), "This opening goes on with c6h or f6h.");
});

test("ticks outlast Reset, other screens and a reload, and two tabs keep each other's", async (t) => {
  const page = await visit(t, node, "/learn");
  const [first, second, third] = RULES;
  const other = await page.context().newPage();
  await other.goto("/learn");
  await click(other, second.answers, cardOf(other, second.title));
  await cardOf(page, second.title).getByRole("img", { name: "Solved" }).waitFor();
  await other.close();
  await click(page, first.answers, cardOf(page, first.title));
  await buttonOf(cardOf(page, first.title), "Reset").click();
  await click(page, "e3", cardOf(page, third.title));
  await press(page, "Questions");
  await press(page, "Rules");
  await sees(page, first.task);
  assert.deepEqual(await ticked(page), [first.title, second.title]);

  const damage = { [second.title]: "{tru", [third.title]: '"false"', Jump: "[1]" };
  for (const entry of Object.entries(damage))
    await page.evaluate(([title, value]) => localStorage.setItem(`solved:${title}`, value), entry);
  await page.reload();
  await sees(page, first.task);
  assert.deepEqual(await ticked(page), [first.title]);
});

const onPhone = (t, path, device) => visit(t, node, path, { device });

/** Where the card's board and own buttons are on the screen, and what it shows. */
const look = (card) =>
  card.evaluate((card) => ({
    places: [...card.querySelectorAll(".board, .lesson-foot .button")].map((each) => {
      const { x, y } = each.getBoundingClientRect();
      return [x, y];
    }),
    shown: [card.querySelector("[role=status]").textContent, card.querySelector(".board").ariaLabel, location.href],
  }));

/** The point of an address, with the page scrolled only so far that a finger can reach it. */
async function barelyInReach(card, address) {
  const { x, y } = await pointOf(card, address);
  const scrolled = await card.locator(".board").evaluate((board, y) => {
    const start = scrollY;
    scrollBy(0, y - (innerHeight - board.nextElementSibling.offsetHeight - 20));
    return scrollY - start;
  }, y);
  return { x, y: y - scrolled };
}

/** The middle of the card's confirm button, which must be wholly on the screen and under nothing. */
async function confirmPoint(page, card) {
  const [box, isOnTop] = await card.locator(".confirm-bar .primary").evaluate((button) => {
    const box = button.getBoundingClientRect();
    return [box.toJSON(), button.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2))];
  });
  const { width, height } = page.viewportSize();
  assert.ok(
    isOnTop && box.left >= 0 && box.right <= width && box.top >= 0 && box.bottom <= height,
    JSON.stringify(box),
  );
  return middle(box);
}

for (const device of [PHONE, SMALL_PHONE]) {
  test(`at ${device.viewport.width} px the confirm button is on screen, nothing moves, and a second tap does nothing`, async (t) => {
    const page = await onPhone(t, "/learn", device);
    const tap = ({ x, y }) => page.touchscreen.tap(x, y);
    for (const [chapter, lessons] of CHAPTERS) {
      await press(page, chapter);
      for (const { title, answers, praise, refused } of lessons) {
        const card = cardOf(page, title);
        const point = await barelyInReach(card, answers.split(" ")[0]);
        const { places } = await look(card);
        await tap(point);
        const confirm = await confirmPoint(page, card);
        if (!refused) assert.deepEqual((await look(card)).places, places, title);
        await tap(confirm);
        const solved = await look(card);
        assert.ok(solved.shown[0].startsWith(`✓ ${praise}`), title);
        assert.deepEqual(solved.places, places, title);
        await tap(confirm);
        assert.deepEqual(await look(card), solved, title);
      }
    }
  });
}

test("two taps on a square play it, and Reset, Show me and Play it through stay under the finger", async (t) => {
  const page = await onPhone(t, "/learn/strategy", SMALL_PHONE);
  const tap = ({ x, y }) => page.touchscreen.tap(x, y);
  async function doubleTap(card, name, status) {
    await buttonOf(card, name).scrollIntoViewIfNeeded();
    const [point, { places }] = [middle(await buttonOf(card, name).boundingBox()), await look(card)];
    for (const time of ["first", "second"]) {
      await tap(point);
      const now = await look(card);
      assert.deepEqual([now.shown[0], now.places], [status, places], `${name}, the ${time} time`);
    }
  }
  const { title, task, praise, answers } = STRATEGY[0];
  const card = cardOf(page, title);
  const point = await barelyInReach(card, answers);
  await tap(point);
  await tap(point);
  await card.getByText(`✓ ${praise}`).waitFor();
  await doubleTap(card, "Show me", `Try ${answers}.`);
  await doubleTap(card, "Reset", task);

  await press(page, "Openings");
  const reed = cardOf(page, "The Reed");
  await doubleTap(reed, "Play it through", "Play c6h or f6h.");
  await tap(await barelyInReach(reed, "f6h"));
  const confirm = await confirmPoint(page, reed);
  await tap(confirm);
  await myTurn(reed);
  const replied = await look(reed);
  await tap(confirm);
  assert.deepEqual([await look(reed), replied.shown[0]], [replied, "Play c6h."]);
  assert.equal(await reed.locator(".confirm-bar").isVisible(), false);
});

test("the second tap of a double tap on Play on or Next does not reach the next screen", async (t) => {
  const page = await onPhone(t, "/learn", PHONE);
  const session = await page.context().newCDPSession(page);
  // The taps carry their own times, so that a slow machine cannot make two single taps of them.
  async function tap(point, timestamp) {
    await session.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: [point], timestamp });
    await session.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [], timestamp: timestamp + 0.02 });
  }
  await page.addInitScript(() => {
    window.clicks = { all: 0, delivered: 0 };
    addEventListener("click", () => window.clicks.all++, true);
    document.addEventListener("click", () => window.clicks.delivered++, true);
  });
  await page.reload();
  const delivered = async (all) =>
    (await page.waitForFunction((all) => window.clicks.all >= all && window.clicks, all)).evaluate((c) => c.delivered);
  let [point, time] = [null, Date.now() / 1000];
  for (const [index, name] of ["Next: Strategy", "Play on against the bot"].entries()) {
    const link = await page.getByRole("link", { name }).first().elementHandle();
    await link.scrollIntoViewIfNeeded();
    point = middle(await link.boundingBox());
    await tap(point, (time += 1));
    await page.waitForFunction((link) => !link.isConnected, link);
    await tap(point, time + 0.25);
    assert.equal(await delivered(2 * index + 2), index + 1, name);
  }
  await tap(point, time + 1);
  assert.ok((await delivered(5)) > 2, "a later tap counts");
});

test("the confirm bar fits at 320 px, and with text of twice the size", async (t) => {
  for (const options of [{ device: SMALL_PHONE }, { device: PHONE, prepare: doubleTextSize }]) {
    const page = await visit(t, node, "/learn", options);
    const card = page.locator(".lesson").first();
    for (const address of ["e9", "b5h"]) {
      const { x, y } = await pointOf(card, address);
      await page.touchscreen.tap(x, y);
      await card.locator(".confirm-bar", { hasText: address }).waitFor();
      await assertFits(page, address);
    }
  }
});

test("a board that takes no action says what to press", async (t) => {
  const page = await visit(t, node, "/learn/openings");
  const reed = cardOf(page, "The Reed");
  await reed.locator(".board").click();
  await reed.getByText("Press Play it through to try this opening.").waitFor();
  await buttonOf(reed, "Play it through").click();
  await reed.getByText("Press Play it through to try this opening.").waitFor({ state: "detached" });
});

test("review says so where it dislikes an action that Learn teaches", async (t) => {
  const page = await visit(t, node, "/review/game?ply=0#c6h,e8,f6h");
  await sees(page, /Learn teaches c6h in the Reed, but the engine prefers \w+\./);
  await sees(page, "(taught in Learn)");
});
