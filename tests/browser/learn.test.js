// Learn, as a player meets it.
import assert from "node:assert/strict";
import { test } from "node:test";
import { OPENINGS, RULES, STRATEGY } from "../../web/study/lessons.js";
import { linesOf } from "../../web/study/openings.js";
import { click, myTurn, pointOf } from "./harness/board.js";
import { PHONE, press, sees, SMALL_PHONE, visit } from "./harness/browser.js";
import { engine } from "./harness/engine.js";
import { assertFits, doubleTextSize } from "./harness/layout.js";
import { startNode } from "./harness/processes.js";

const node = await startNode();

const BLUE = 0;
const CHAPTERS = [
  ["Rules", RULES],
  ["Strategy", STRATEGY],
];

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
