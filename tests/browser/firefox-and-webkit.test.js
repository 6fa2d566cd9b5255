// The main paths, in real Firefox and in WebKit, which is Safari's engine.
import assert from "node:assert/strict";
import { test } from "node:test";
import { startBalancer } from "./harness/balancer.js";
import { BROWSERS, startDeadEnd } from "./harness/drivers.js";
import { connect, newAccount, newMatch, PASSWORD } from "./harness/players.js";
import { startNode, until } from "./harness/processes.js";
import { open } from "./harness/webdriver.js";

const node = await startNode();
const deadEnd = await startDeadEnd();
const stored = async ({ match }) => (await node.api(`matches/${match.match}`)).actions;

/** Presses Find a Match, runs `onTheWay`, and returns the opponent. */
async function findMatch(page, onTheWay) {
  const rival = await connect(node, await newAccount(node, "bob"));
  await page.press("Find a Match");
  await onTheWay?.();
  rival.send({ type: "queue" });
  await until("a pairing", () => rival.match);
  await page.shown(".player", rival.name);
  return rival;
}

/** A match after e2 and e8, on the browser's turn, over a network that `cut` breaks and `mend` restores. */
async function midMatch(t, browser) {
  const balancer = await startBalancer(node);
  const [me, rival] = await newMatch(node);
  const page = await open(t, browser, balancer, `/match/${me.match.match}`, { account: me });
  await page.click("e2");
  await rival.act("e8");
  await page.listed(["e2", "e8"]);
  me.leave();
  async function cut() {
    balancer.point(deadEnd);
    balancer.reset();
    await page.shown(".connection", "Connection lost");
  }
  return { page, rival, cut, mend: () => balancer.point(node) };
}

for (const browser of BROWSERS) {
  test(`in ${browser}, a newcomer signs up, wins a match by mouse and keys, and resigns the next`, async (t) => {
    const page = await open(t, browser, await startBalancer(node), "/");
    const rival = await findMatch(page, async () => {
      await page.press("I am new");
      await page.sees("Join the race");
      await page.fill("Name", browser);
      await page.fill("Password", PASSWORD);
      await page.press("Sign up", "form button");
      await page.sees("Your recovery code");
      await page.press("I have saved it");
    });

    // The server draws the seats.
    const first = rival.match.seat === 1;
    const mine = ["b4h", "g6v", ...[...(first ? "23456789" : "87654321")].map((rank) => `e${rank}`)];
    const theirs = [..."dcbabababa"].map((file) => `${file}${first ? 9 : 1}`);
    for (const [index, action] of mine.entries()) {
      if (!first) await rival.act(theirs[index]);
      await (index % 2 ? page.type(action) : page.click(action));
      if (first && index < mine.length - 1) await rival.act(theirs[index]);
    }
    await page.shown(".result", "You won");
    await page.shown(".result", "Elo 1220");
    const actions = await stored(rival);
    assert.deepEqual(
      actions.filter((_, index) => index % 2 !== rival.match.seat),
      mine,
    );
    await page.listed(actions);

    await findMatch(page);
    await page.press("Resign");
    const { height } = await (await page.shown("dialog")).getRect();
    assert.ok(height < 400, `the dialog is stretched to ${height} px`);
    await page.press("Resign", "dialog button");
    await page.shown(".result", "You lost");
    await page.shown(".result", "By resignation");
  });

  test(`in ${browser}, an action made while cut off arrives, and the match goes on`, async (t) => {
    const { page, rival, cut, mend } = await midMatch(t, browser);
    await cut();
    await page.click("e3");
    await page.shown(".pawn[data-address=e3]");
    assert.deepEqual(await stored(rival), ["e2", "e8"]);

    mend();
    await rival.act("e7");
    await page.click("c3h");
    await rival.act("e6");
    await page.listed(["e2", "e8", "e3", "e7", "c3h", "e6"]);
    assert.doesNotMatch(String(await page.texts(".connection")), /Connection lost/);
  });

  test(`in ${browser}, the bot gives a hint and plays a practice game to its end`, async (t) => {
    const page = await open(t, browser, await startBalancer(node), "/practice");
    await page.press("Start");
    await page.press("Hint");
    await page.shown(".status", "try ");
    await page.click((await page.texts(".status")).join().match(/try (\w+)/)[1]);

    // Staying near home makes for a short game.
    for (let length = 2; ; length += 2) {
      await until("the bot's action", async () => (await page.texts(".action-list button")).length === length);
      if ((await page.texts(".result")).length) break;
      const dots = await page.run(() => [...document.querySelectorAll(".target")].map((dot) => dot.dataset.address));
      await page.click(dots.toSorted((a, b) => a[1] - b[1])[0]);
    }
    await page.shown(".result", "bot reached the goal");
  });
}

/** Runs in the page. Counted at the server, the dials that Firefox holds back would be missed. */
function countTries() {
  const tries = (window.testTries = { dials: 0, failures: 0 });
  const { fetch, WebSocket } = window;
  window.WebSocket = class extends WebSocket {
    constructor(...args) {
      super(...args);
      tries.dials++;
      this.addEventListener("error", () => tries.failures++);
    }
  };
  window.fetch = (...args) => {
    const answer = fetch.apply(window, args);
    answer.catch(() => tries.failures++);
    return answer;
  };
}

test("Firefox, which holds a dial back longer after each that failed, is not made to dial in an outage", async (t) => {
  const { page, rival, cut, mend } = await midMatch(t, "Firefox");
  const tries = () => page.run(() => window.testTries);
  const retryNow = () => page.run(() => window.dispatchEvent(new Event("online")));
  await page.run(countTries);
  await cut();
  await until("twenty failed tries", async () => {
    await retryNow();
    return (await tries()).failures >= 20;
  });
  const { dials } = await tries();
  assert.ok(dials <= 1, `the page dialled ${dials} times while nothing answered`);

  mend();
  await retryNow();
  await page.click("e3");
  await rival.act("e7");
  await page.listed(["e2", "e8", "e3", "e7"]);
  assert.ok((await tries()).dials > dials, "the dial that got through was counted");
});
