// A place on screen keeps its meaning, and every press or key that plays nothing says why.
import assert from "node:assert/strict";
import { test } from "node:test";
import { click, listed, myTurn, pawnAt, pointOf, tap, type } from "./harness/board.js";
import { answer, control, DESK, PHONE, placeOf, press, sees, SMALL_PHONE, visit } from "./harness/browser.js";
import { newAccount, queued, seated, settled } from "./harness/players.js";
import { startNode } from "./harness/processes.js";

const node = await startNode();
const pressAt = (page, device, place) =>
  device.hasTouch ? page.touchscreen.tap(...place) : page.mouse.click(...place);
const previewOn = (page, address) => page.locator(`.preview[data-address=${address}]`).waitFor();

async function forTwo(t, options) {
  const page = await visit(t, node, "/practice", options);
  await page.getByLabel("Two at one screen").check();
  // By key, or a tap that came at once in its place would count as a double tap on Start.
  await control(page, "Start").press("Enter");
  await myTurn(page);
  return page;
}

/** The second click comes only once `changed` has, which a real double click may or may not wait for. */
async function slowDoubleClick(page, place, changed) {
  await page.mouse.click(...place);
  await changed();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
}

for (const [name, device] of Object.entries({ desk: DESK, phone: PHONE, "small phone": SMALL_PHONE })) {
  test(`on a ${name}, Rematch stays in its place and means yes, whatever arrives under the finger`, async (t) => {
    const { page, rival, id } = await seated(t, node, { device });
    rival.resign();
    const place = await placeOf(control(page, "Rematch"));
    const boxes = () =>
      page
        .locator(".result .row .button")
        .evaluateAll((all) => all.map((each) => each.getBoundingClientRect().toJSON()));
    const before = await boxes();
    const { y, height } = await page.locator(".rematch-status").boundingBox();
    assert.ok(y + height <= device.viewport.height, "what becomes of an offer is on the screen");

    // A late Accept, which is then an offer.
    rival.send({ type: "rematch", match: id });
    await control(page, "Accept").waitFor();
    assert.deepEqual(await boxes(), before);
    rival.send({ type: "unrematch", match: id });
    await sees(page, "withdrew the offer");
    await pressAt(page, device, place);
    await sees(page, "Waiting for");
    assert.deepEqual(await boxes(), before);

    // A second press, which withdraws nothing.
    await pressAt(page, device, place);
    await settled(page);
    await sees(page, "Waiting for");
    await press(page, "Withdraw");
    await settled(page);

    // Both press at about the same time.
    rival.send({ type: "rematch", match: id });
    await control(page, "Accept").waitFor();
    await pressAt(page, device, place);
    await sees(page, /Friendly match/);
  });
}

test("the second half of a double click does not press what the first put in its place", async (t) => {
  const page = await visit(t, node, "/search", { account: await newAccount(node, "ada") });
  await queued(page);
  await press(page, "Learn");
  await page.evaluate(() => {
    // Whatever the layout, another control comes to lie exactly there.
    const cover = Object.assign(document.createElement("button"), {
      onclick: () => (window.presses = (window.presses ?? 0) + 1),
    });
    Object.assign(cover.style, { position: "fixed", inset: 0, width: "100%" });
    addEventListener("click", () => document.body.append(cover), { once: true });
  });
  const place = await placeOf(control(page, "Cancel"));
  await page.mouse.dblclick(...place);
  assert.equal(await page.evaluate(() => window.presses), undefined);
  await page.mouse.click(place[0], place[1] + 200);
  assert.equal(await page.evaluate(() => window.presses), 1);
});

test("a double click repeats a control that stays, and plays one action on the board without a complaint", async (t) => {
  const page = await forTwo(t);
  for (const action of ["e2", "c5h", "e3"]) await page.mouse.dblclick(...Object.values(await pointOf(page, action)));
  await listed(page, ["e2", "c5h", "e3"]);
  assert.doesNotMatch(await page.locator("#announcer").textContent(), /share a square|overlap|steps one/);
  await slowDoubleClick(page, await placeOf(control(page, "Undo")), () => listed(page, ["e2", "c5h"]));
  await listed(page, ["e2"]);
});

test("a result, or a notice, that moves the controls holds them for a moment", async (t) => {
  const { page, rival, id } = await seated(t, node, { device: PHONE });
  /** Resolves to whether the control could be hit at the moment that it, or the notice, appeared. */
  const whenShown = (selector, target) =>
    page.evaluateHandle(
      ([selector, target]) => ({
        held: new Promise((resolve) =>
          new MutationObserver(() => {
            if (document.querySelector(selector))
              resolve(getComputedStyle(document.querySelector(target)).pointerEvents);
          }).observe(document.body, { childList: true, subtree: true }),
        ),
      }),
      [selector, target],
    );
  const result = await whenShown(".result", ".result a");
  rival.resign();
  assert.equal(await result.evaluate(({ held }) => held), "none");
  await press(page, "Barricade home");
  await placeOf(control(page, "Play a friend"));
  const notice = await whenShown(".strip", ".hero a");
  rival.send({ type: "rematch", match: id });
  assert.equal(await notice.evaluate(({ held }) => held), "none");
});

test("Cancel stays in its place when the search offers practice", async (t) => {
  const account = await newAccount(node, "ada", 2900);
  const page = await visit(t, node, "/search", { account, prepare: (page) => page.clock.install() });
  await queued(page);
  const place = await placeOf(control(page, "Cancel"));
  await page.clock.fastForward(20_000);
  await sees(page, "Practice while you wait");
  assert.deepEqual(await placeOf(control(page, "Cancel")), place);
  await press(page, "Cancel");
});

test("a board that appears under a resting mouse takes no action from its click", async (t) => {
  const page = await forTwo(t);
  const { x, y } = await pointOf(page, "c5h");
  await press(page, "Learn");
  await sees(page, "How to play");
  await page.mouse.move(x, y);
  await page.goBack();
  await myTurn(page.locator(".table"));
  const clickInPlace = () => page.mouse.down().then(() => page.mouse.up());
  await clickInPlace();
  await previewOn(page, "c5h");
  await listed(page, []);
  await clickInPlace();
  await listed(page, ["c5h"]);
});

test("a click or a tap on an illegal square says why, and offers no barricade", async (t) => {
  for (const device of [DESK, PHONE]) {
    const page = await forTwo(t, { device });
    for (const action of ["e1h", "e8"]) await type(page, action);
    for (const [square, reason] of [
      ["e3", "A pawn steps one square"],
      ["e2", "A pawn cannot pass through a barricade"],
      ["e1", "Choose one of the dots"],
    ]) {
      await (device.hasTouch ? tap(page, square) : click(page, square));
      await page.locator(".board-note").getByText(reason).waitFor();
      assert.equal(await page.getByRole("button", { name: /^Place/ }).count(), 0);
    }
    await listed(page, ["e1h", "e8"]);
  }
});

test("a tap that is off the middle of an illegal square near the pawn still gets the square's reason", async (t) => {
  const page = await forTwo(t, { device: PHONE });
  const { x, y } = await pointOf(page, "e3");
  await page.touchscreen.tap(x, y + 0.29 * ((await pointOf(page, "f3")).x - x));
  await page.locator(".board-note").getByText("A pawn steps one square").waitFor();
});

test("a tap anywhere on a legal square means the pawn, and a tap near a groove still means the groove", async (t) => {
  const page = await forTwo(t, { device: SMALL_PHONE });
  const { x, y } = await pointOf(page, "e2");
  const pitch = (await pointOf(page, "f2")).x - x;
  for (const [across, down] of [
    [-1, -1],
    [1, -1],
    [-1, 1],
    [1, 1],
  ]) {
    await page.touchscreen.tap(x + across * 0.35 * pitch, y + down * 0.35 * pitch);
    await control(page, "Move to e2").waitFor();
    await page.keyboard.press("ArrowUp");
    await page.keyboard.press("Escape");
  }
  const groove = await pointOf(page, "c5h");
  await page.touchscreen.tap(groove.x, groove.y + 0.2 * pitch);
  const place = await placeOf(control(page, "Place c5h"));
  await tap(page, "e2");
  assert.deepEqual(await placeOf(control(page, "Move to e2")), place);
});

test("a press on a board that takes none says why", async (t) => {
  const { page, rival, id } = await seated(t, node, { seat: 1 });
  async function pressSays(on, reason) {
    await on.locator(".board").click();
    await on.locator(".board-note").getByText(reason).waitFor();
  }
  await pressSays(page, "It is not your turn.");
  await pressSays(await visit(t, node, `/match/${id}`), "You are watching this match.");
  await rival.act("e2");
  await myTurn(page);
  await press(page, "Step back");
  await pressSays(page, "This is an earlier position.");
  await press(page, "Back to the game");
  rival.resign();
  await sees(page, "You won");
  await pressSays(page, "This match is over.");
  await page.goto(`/review/${id}`);
  await pressSays(page, "Press Play on to try an action");
});

test("a first press of ← chooses a square, and after a step back the keys return to the game and play", async (t) => {
  const { page, rival } = await seated(t, node, { seat: 1 });
  await rival.act("e2");
  await myTurn(page);
  for (const key of ["ArrowLeft", "Enter"]) await page.keyboard.press(key);
  await listed(page, ["e2", "f9"]);

  await page.locator("main").focus();
  await page.keyboard.press("ArrowLeft");
  await sees(page, "Earlier position");
  await pawnAt(page, 1, "e9");
  await rival.act("e3");
  await sees(page, "Earlier position · Your turn");
  for (const key of ["ArrowUp", "Enter"]) await page.keyboard.press(key);
  await rival.act("e4");
  await myTurn(page);
  await page.keyboard.press("Home");
  await page.keyboard.type("f7\n");
  await listed(page, ["e2", "f9", "e3", "f8", "e4", "f7"]);
});

test("↑ reaches the board after typing, after a dialog and after a button", async (t) => {
  const { page, rival } = await seated(t, node);
  await type(page, "e2");
  const detours = [
    () => {},
    () => press(page, "Resign").then(() => answer(page, "Keep playing")),
    () => press(page, "Mute"),
    () => page.keyboard.type("b3"),
  ];
  for (const [index, detour] of detours.entries()) {
    await rival.act(["d9", "c9", "b9", "a9"][index]);
    await myTurn(page);
    await detour();
    for (const key of ["ArrowUp", "Enter"]) await page.keyboard.press(key);
    await pawnAt(page, 0, `e${index + 3}`);
  }
});
