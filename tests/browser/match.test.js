// Ranked matches, played through the page against a real node.
import assert from "node:assert/strict";
import { test } from "node:test";
import { click, listed, myTurn, pawnAt, pointOf, tap, type } from "./harness/board.js";
import { control, hears, PHONE, press, sees, visit } from "./harness/browser.js";
import { connect, newAccount, pair, PASSWORD, seated, signUp } from "./harness/players.js";
import { startNode } from "./harness/processes.js";

const node = await startNode();
const counts = (page) => page.locator(".player.seat-0 .stock b, .player.seat-1 .stock b").allTextContents();
const result = (page) => page.getByRole("region", { name: "Result" }).innerText();
const SHUFFLE = ["d9", "c9", "b9", "a9", "b9", "a9", "b9", "a9"];

test("two people sign up, find a match, play it by mouse, and see what it changed", async (t) => {
  const pages = [];
  for (const name of ["Zoë", "李雷"]) {
    const page = await visit(t, node, "/");
    await press(page, "Find a Match");
    await press(page, "I am new");
    await sees(page, "Join the race");
    await page.getByLabel("Name").fill(name);
    await page.getByLabel("Password").fill(PASSWORD);
    await press(page, "Sign up");
    await press(page, "I have saved it");
    pages.push(page);
  }
  await Promise.all(pages.map((page) => sees(page, "Ranked match")));
  const [first, second] = (await pages[0].locator(".player.bottom.seat-0").count()) ? pages : pages.toReversed();
  assert.match(await first.title(), /Your turn/);
  assert.doesNotMatch(await second.title(), /Your turn/);
  assert.ok((await pointOf(first, "e1")).y > (await pointOf(first, "e9")).y, "the first pawn starts at the bottom");
  assert.ok((await pointOf(second, "e9")).y > (await pointOf(second, "e1")).y, "and so does the second");

  const actions = "a3h g6v e2 d9 e3 d8 e4 d7 e5 d6 e6 d5 e7 d4 e8 c2h e9".split(" ");
  for (const [index, action] of actions.entries()) await click(index % 2 ? second : first, action);

  assert.match(await result(first), /You won.*reached the goal.*Elo 1220 \+20.*Trophies \+30.*Find a Match/s);
  assert.match(await result(second), /You lost.*reached the goal.*Elo 1180 −20.*Trophies ±0/s);
  assert.deepEqual(await counts(second), ["9", "8"]);
  await listed(second, actions);
  await first.locator("#header .signed-in").click();
  assert.match(await first.locator(".stats").innerText(), /1220.*30.*1–0/s);
});

test("a whole match is played by touch, where nothing is placed until it is confirmed", async (t) => {
  const { page, rival, id } = await seated(t, node, { device: PHONE });
  await myTurn(page);
  await tap(page, "b4h");
  await control(page, "Place b4h").waitFor();
  await tap(page, "b4h");
  await control(page, "Rotate").tap();
  await control(page, "Place b4v").waitFor();
  for (const part of await page.locator(".board, .stock, .confirm-bar").all()) {
    const { x, y, width, height } = await part.boundingBox();
    assert.ok(x >= 0 && y >= 0 && x + width <= 375 && y + height <= 667, "it fits without scrolling");
  }
  assert.equal(await page.evaluate(() => scrollY), 0);
  assert.deepEqual((await node.api(`matches/${id}`)).actions, []);
  await control(page, "Place b4v").tap();
  await listed(page, ["b4v"]);

  for (const [index, reply] of SHUFFLE.entries()) {
    await rival.act(reply);
    await myTurn(page);
    const square = `e${index + 2}`;
    await tap(page, square);
    await control(page, `Move to ${square}`).waitFor();
    await (index % 2 ? tap(page, square) : control(page, `Move to ${square}`).tap());
  }
  assert.match(await result(page), /You won/);
});

test("a whole match is played by keyboard alone, and told to screen readers", async (t) => {
  const { page, rival } = await seated(t, node, { seat: 1 });
  async function keys(reply, ...names) {
    await rival.act(reply);
    await myTurn(page);
    for (const name of names) await page.keyboard.press(name);
  }
  await keys("d1", "ArrowUp", "Enter");
  await hears(page, `${rival.name} moved to d1`);
  await keys("c1", "Space", "ArrowRight", "ArrowRight", "r", "Enter");
  await listed(page, ["d1", "e8", "c1", "b7v"]);
  await hears(page, "placed a barricade at b7v");

  await keys("b1");
  await type(page, "e5");
  await sees(page, "A pawn steps one square");
  await type(page, "north");
  await sees(page, "Type a square");
  await type(page, "E7");
  for (const [index, square] of ["e6", "e5", "e4", "e3", "e2", "e1"].entries()) {
    await keys(index % 2 ? "b1" : "a1");
    await type(page, square);
  }
  await hears(page, "You won");
  await page.keyboard.press("Tab");
  assert.equal(await page.evaluate(() => document.activeElement.textContent), "Find a Match");
});

test("hovering previews a barricade, and an illegal one says why and is not sent", async (t) => {
  const { page, rival, id } = await seated(t, node);
  const hover = async (address) => page.mouse.move(...Object.values(await pointOf(page, address)));
  await click(page, "d8v");
  await rival.act("a2h");
  await click(page, "f8v");
  await rival.act("h2h");
  await myTurn(page);
  assert.deepEqual(await page.locator(".target").evaluateAll((all) => all.map((each) => each.dataset.address)), [
    "d1",
    "e2",
    "f1",
  ]);

  await hover("c5h");
  await page.locator(".preview[data-address=c5h]:not(.illegal)").waitFor();
  await hover("a2v");
  await sees(page, "That would cross another barricade.");
  await click(page, "e7h");
  await page.locator(".preview.illegal[data-address=e7h]").waitFor();
  await sees(page, `That would cut off ${rival.name}'s last route.`);
  assert.equal((await node.api(`matches/${id}`)).version, 4);
  assert.equal(await page.getByRole("button", { name: /Hint|Routes|Undo/ }).count(), 0);
});

test("the board never lags behind the rest of the page, however late the next frame is", async (t) => {
  const prepare = (page) => page.addInitScript(() => (window.requestAnimationFrame = () => 1));
  const { page, rival } = await seated(t, node, { seat: 1, prepare });
  const open = () => page.locator(".board.active .target").count();
  assert.ok((await pointOf(page, "e9")).y > (await pointOf(page, "e1")).y, "it is turned round from the start");
  await rival.act("e2");
  await sees(page, "Your turn");
  assert.equal(await open(), 3);
  await click(page, "e8");
  assert.equal(await open(), 0);
});

test("earlier positions can be stepped through, but not played in", async (t) => {
  const { page, rival } = await seated(t, node);
  await click(page, "e2");
  await rival.act("e5h");
  await myTurn(page);
  await page.keyboard.press(",");
  await page.locator(".barricade.placed").waitFor({ state: "detached" });
  assert.deepEqual(await counts(page), ["10", "10"]);
  await press(page, "First position");
  await pawnAt(page, 0, "e1");
  assert.equal(await page.locator(".board.active").count(), 0);
  await press(page, "Back to the game");
  await myTurn(page);
  assert.deepEqual(await counts(page), ["10", "9"]);
});

test("resigning asks first, and the result leads to the next match", async (t) => {
  const { page, id } = await seated(t, node, { seat: 1 });
  await press(page, "Resign");
  await press(page, "Keep playing");
  assert.equal((await node.api(`matches/${id}`)).result, null);
  await press(page, "Resign");
  await page.getByRole("dialog").getByRole("button", { name: "Resign" }).click();
  assert.match(await result(page), /You lost.*resignation.*−20/s);

  await press(page, "Find a Match");
  await sees(page, /Opponents rated/);
  const next = await connect(node, await newAccount(node, "cy"));
  next.send({ type: "queue" });
  await page.waitForURL(`/match/${(await next.next("state")).match}`);
  await sees(page, next.name);
});

test("beating a player named You is a win, for the winner and for a spectator", async (t) => {
  const me = await connect(node, await newAccount(node, "ada"));
  const rival = await connect(node, await signUp(node, "You"));
  await pair(me, rival);
  const path = `/match/${me.match.match}`;
  const [mine, spectators] = [await visit(t, node, path, { account: me }), await visit(t, node, path)];
  await Promise.all([mine, spectators].map((page) => sees(page, "Ranked match")));
  rival.resign();
  assert.match(await result(mine), /^You won\s+By resignation: “You” gave up/);
  assert.match(await result(spectators), new RegExp(`^${me.name} won\\s+By resignation: “You” gave up`));
  await press(mine, "Rematch");
  rival.send({ type: "unrematch", match: (await rival.next("rematch_offered")).match });
  await sees(mine, "“You” declined the rematch.");
});

test("a reload, a second tab and Home all show the live match", async (t) => {
  const { page, rival, id } = await seated(t, node);
  await click(page, "e2");
  await rival.act("e8");
  await page.reload();
  await listed(page, ["e2", "e8"]);
  const second = await page.context().newPage();
  await second.goto("/");
  await second.waitForURL(`/match/${id}`);
  await click(second, "e3");
  await listed(page, ["e2", "e8", "e3"]);

  await second.goto(`/review/${id}`);
  await second.waitForURL(`/match/${id}`);
  await second.goto("/ladder");
  await press(second, "Return to it");
  await listed(second, ["e2", "e8", "e3"]);
});

test("the remaining player sees the countdown, the return, and the win by abandonment", async (t) => {
  const { page, rival } = await seated(t, node);
  rival.leave();
  await sees(page, /Away: forfeits in 1:\d\d/);
  await connect(node, rival);
  await page.locator(".overdue").waitFor({ state: "detached" });
  await hears(page, `${rival.name}. Back in the match.`);

  const strict = await startNode({ settings: { "match.abandon_secs": 2 } });
  const short = await seated(t, strict);
  short.rival.leave();
  await hears(short.page, /Away: forfeits in 0:0\d/);
  assert.match(await result(short.page), /You won.*abandonment.*\+20/s);
});

test("where stalling is limited, its last minute is counted down", async (t) => {
  const strict = await startNode({ settings: { "match.idle_forfeit_secs": 60 } });
  const { page } = await seated(t, strict);
  await sees(page, /Must move within [01]:\d\d/);
  await click(page, "e2");
  await page.locator(".player.top.overdue").waitFor();
  assert.equal(await page.locator(".player.bottom.overdue").count(), 0);
});

test("sounds play, and stay muted once muted", async (t) => {
  const listen = () => (OscillatorNode.prototype.start = OscillatorNode.prototype.stop = () => (window.sounded = true));
  const { page, rival } = await seated(t, node, { prepare: (page) => page.addInitScript(listen) });
  await click(page, "e2");
  await page.waitForFunction(() => window.sounded);
  await press(page, "Mute");
  await page.reload();
  await rival.act("e8");
  await click(page, "e3");
  await listed(page, ["e2", "e8", "e3"]);
  assert.equal(await page.evaluate(() => window.sounded), undefined);
});
