// A long turn: the nudge and its prompt, and walking away.
import assert from "node:assert/strict";
import { test } from "node:test";
import { startBalancer } from "./harness/balancer.js";
import { click, listed } from "./harness/board.js";
import {
  answer,
  control,
  hears,
  lacks,
  NETWORK_ERRORS,
  newTab,
  placeOf,
  press,
  sees,
  SMALL_PHONE,
  visit,
} from "./harness/browser.js";
import { afterLongTurn, connect, newMatch, online, seated, settled } from "./harness/players.js";
import { startNode, until } from "./harness/processes.js";
import { refuser } from "./harness/refuser.js";

const QUICK = { "matchmaking.wave_ms": 20, "match.nudge_after_secs": 1 };
const [node, walking, patient] = await Promise.all([
  startNode({ settings: QUICK }),
  startNode({ settings: { ...QUICK, "match.walk_away_after_secs": 1 } }),
  startNode({ settings: { "matchmaking.wave_ms": 20 } }),
]);

const prompt = (page) => page.getByRole("region", { name: "Still there?" });
const promptGone = (page) => prompt(page).waitFor({ state: "detached" });
const nudge = (rival) => afterLongTurn(rival, "nudge");
const answered = (rival) => rival.next("nudged", ({ forfeit_in_ms }) => forfeit_in_ms === null);

test("the prompt reaches every tab on any screen, outlasts Back and a reload, and one press ends it in all", async (t) => {
  const [me, rival] = await newMatch(node);
  const prepare = (page) => page.addInitScript(() => (OscillatorNode.prototype.stop = () => (window.sounded = true)));
  const page = await visit(t, node, "/learn/questions", { account: me, prepare });
  await press(page, "Ladder");
  const other = await newTab(page, "/account");
  await Promise.all([page, other].map(online));
  await nudge(rival);
  await prompt(page).getByRole("alert").getByText("Answer or move").waitFor({ state: "attached" });
  assert.match(await prompt(page).getByRole("timer").textContent(), /^1:\d\d$/);
  await page.waitForFunction(() => window.sounded);
  await page.goBack();
  await sees(page, "Questions people ask");
  await other.reload();
  await prompt(other).waitFor();
  for (const tab of [page, other]) assert.match(await tab.title(), /Still there\?/);

  await page.mouse.dblclick(...(await placeOf(control(page, "I am here"))));
  await answered(rival);
  await Promise.all([page, other].map(promptGone));
  assert.match(await page.title(), /^Questions people ask/);
});

test("neither the page itself, a stray key nor a press that was already under way answers", async (t) => {
  const wire = refuser();
  async function prepare(page) {
    await page.clock.install();
    await wire.prepare(page);
  }
  const { page, rival } = await seated(t, node, { prepare, hasTouch: true });
  const touch = await page.context().newCDPSession(page);
  await nudge(rival);
  const place = await placeOf(control(page, "I am here"));
  for (const key of ["Enter", " ", "Escape"]) await page.keyboard.press(key);
  await control(page, "I am here").evaluate((button) => {
    button.click();
    button.dispatchEvent(new MouseEvent("click", { bubbles: true, detail: 1 }));
    dispatchEvent(new Event("focus"));
  });
  wire.drop();
  await until("a new socket", () => wire.passed("sync") > 1);

  // With the clock stopped, the instant in which the prompt comes into view lasts.
  await page.clock.pauseAt((await page.evaluate(() => Date.now())) + 2000);
  await page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));
  await page.mouse.click(...place);
  await touch.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: [{ x: place[0], y: place[1] }] });
  await page.clock.runFor(500);
  await touch.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
  await page.clock.resume();
  await settled(page);
  assert.equal(wire.passed("here"), 0);

  await page.locator("main").focus();
  for (const key of ["Shift+Tab", "Enter"]) await page.keyboard.press(key);
  await answered(rival);
});

test("on a small phone the prompt leaves the board in place and playable, and works above a dialog", async (t) => {
  const { page, rival } = await seated(t, node, { device: SMALL_PHONE });
  const board = await page.locator(".board").boundingBox();
  await nudge(rival);
  const { y, height } = await prompt(page).boundingBox();
  assert.ok(y >= 0 && y + height <= board.y);
  assert.deepEqual(await page.locator(".board").boundingBox(), board);

  await press(page, "Resign");
  await control(page, "I am here").tap();
  await answered(rival);
  await nudge(rival);
  await prompt(page).waitFor();
  await answer(page, "Keep playing");
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await prompt(page).waitFor();
  await click(page, "e2");
  await promptGone(page);
  await listed(page, ["e2"]);
});

test("a press is sent again after a refusal and a dropped connection, but never answers a later nudge", async (t) => {
  // The page tells two nudges apart by this time, which must exceed a busy machine's delays.
  const slower = await startNode({ settings: { ...QUICK, "match.nudge_after_secs": 2 } });
  const [balancer, wire] = [await startBalancer(slower), refuser()];
  const { page, me, rival, id } = await seated(t, slower, { site: balancer, expected: NETWORK_ERRORS, ...wire });
  await nudge(rival);
  wire.refuse("here");
  await press(page, "I am here");
  await wire.repeated("here");
  balancer.cut();
  await sees(page, "Your answer waits to be sent");
  wire.refuse();
  balancer.reset();
  await answered(rival);

  await nudge(rival);
  await prompt(page).getByText("Answer or move").first().waitFor();
  balancer.cut();
  await sees(page, "Connection lost");
  await press(page, "I am here");
  (await connect(slower, me)).send({ type: "here", match: id });
  await answered(rival);
  await nudge(rival);
  await until("the nudge", () => rival.send({ type: "sync", match: id }) ?? rival.match.waiting.forfeit_in_ms);
  balancer.reset();
  await page.evaluate(() => dispatchEvent(new Event("online")));
  await prompt(page).locator("div").getByText("Answer or move").waitFor();
  await settled(page);
  assert.equal(wire.passed("here"), 1);
});

test("a notification is asked for only by a press, comes to a tab in the background, and closes with the answer", async (t) => {
  let requests = 0;
  async function prepare(page) {
    // Stands in for the player, who says yes, and then looks at another window.
    await page.exposeFunction("allow", () => (requests++, page.context().grantPermissions(["notifications"])));
    await page.addInitScript(() => {
      Notification.requestPermission = async () => {
        await window.allow();
        while (Notification.permission !== "granted") await new Promise(requestAnimationFrame);
      };
      document.hasFocus = () => false;
      const { showNotification } = ServiceWorkerRegistration.prototype;
      ServiceWorkerRegistration.prototype.showNotification = async function (...given) {
        await showNotification.apply(this, given);
        window.hasNotified = true;
      };
    });
  }
  const [me, rival] = await newMatch(node);
  const page = await visit(t, node, "/account", { account: me, prepare, serviceWorkers: "allow" });
  const shown = () =>
    page.evaluate(async () =>
      (await (await navigator.serviceWorker.ready).getNotifications()).map(({ title }) => title),
    );
  assert.deepEqual([await shown(), requests], [[], 0]);
  await press(page, "Allow notifications");
  await sees(page, "Notifications are on");
  await nudge(rival);
  // Chromium forgets a notification if the list is read while it is being shown.
  await page.waitForFunction(() => window.hasNotified);
  assert.deepEqual(await shown(), ["Still there?"]);
  await me.act("e2");
  await until("the notification to close", async () => !(await shown()).length);
});

test("the waiting player nudges, and sees the countdown, as a spectator does, and then the answer", async (t) => {
  const { page, rival, id } = await seated(t, node, { seat: 1 });
  const spectator = await visit(t, node, `/match/${id}`);
  await hears(page, "You may nudge now, or walk away in 14:");
  await page.mouse.dblclick(...(await placeOf(control(page, "Nudge"))));
  await sees(page, /They have 1:\d\d to answer/);
  await sees(spectator, "Nudged: forfeits in 1:");
  assert.equal(await prompt(page).count(), 0);
  rival.send({ type: "here", match: id });
  await sees(page, "They are still there.");
  await lacks(spectator, "Nudged");
  await rival.act("e2");
  await lacks(page, "You may nudge");
});

test("quick play shows nothing of it, a longer turn shows the times, and the server corrects them", async (t) => {
  const { page, rival } = await seated(t, patient, { seat: 1, prepare: (page) => page.clock.install() });
  const skip = async (ms) => page.clock.setSystemTime((await page.evaluate(() => Date.now())) + ms);
  await settled(page);
  assert.ok(await page.locator(".wait").isHidden());
  await skip(30_000);
  await sees(page, /You may nudge in 1:\d\d, or walk away in 14:/);
  assert.ok(await control(page, "Nudge").isHidden());
  await skip(90_000);
  await press(page, "Nudge");
  await sees(page, /You may nudge in (1:\d\d|2:00)/);

  await rival.act("e2");
  await listed(page, ["e2"]);
  await skip(780_000);
  await sees(page, /may walk away in [12]:\d\d. The match would not count, and you would get a strike/);
});

test("walking away asks first, stops asking when the opponent acts, and is told truthfully to all", async (t) => {
  const { page, me, rival, id } = await seated(t, walking, { seat: 1 });
  const staller = await visit(t, walking, `/match/${id}`, { account: rival });
  await press(page, "Walk away");
  await sees(page, "is not counted");
  await rival.act("e2");
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await click(page, "e8");
  await press(page, "Walk away");
  await answer(page, "Walk away");

  await sees(page, "You walked away");
  await sees(page, "Not counted");
  await hears(staller, `${me.name} walked away. You took too long over one turn. In a ranked match that is a strike.`);
  assert.doesNotMatch(await staller.locator("main").innerText(), /\b(won|lost)\b/i);
  await staller.goto(`/player/${rival.name}`);
  await sees(staller, "Stalled · 2 actions");
  await staller.goto(`/player/${me.name}`);
  await sees(staller, "Walked away · 2 actions");
});

test("a nudge that gets no answer ends the match, and the prompt with it", async (t) => {
  const hasty = await startNode({ settings: { ...QUICK, "match.abandon_secs": 1 } });
  const { page, rival } = await seated(t, hasty);
  await nudge(rival);
  await sees(page, "you stayed away too long, or did not answer a nudge");
  await promptGone(page);
  assert.match(await page.title(), /^You lost/);
});
