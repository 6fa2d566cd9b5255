// The bot keeps silent in the positions of a live match, and only in those.
import assert from "node:assert/strict";
import { test } from "node:test";
import { listed, myTurn, type } from "./harness/board.js";
import { answer, control, lacks, NETWORK_ERRORS, newTab, press, sees, visit } from "./harness/browser.js";
import { newMatch, online } from "./harness/players.js";
import { startNode } from "./harness/processes.js";

const node = await startNode({ settings: { "matchmaking.wave_ms": 20 } });
const LIVE = "e2 e8 c3h f6v d2 e7".split(" ");
const NO_HINT = "No hint in this position until your live match ends";

async function liveMatch() {
  const peers = await newMatch(node);
  for (const [ply, action] of LIVE.entries()) await peers[ply % 2].act(action);
  return peers;
}

/** Opens the practice screen directly, on a game that the device had kept. Level 0 is two people. */
async function practise(page, actions, { level = 0, seat = 0 } = {}) {
  const game = { id: Math.random(), level, seat, actions, start: 0 };
  await page.evaluate((game) => localStorage.setItem("practice", JSON.stringify(game)), game);
  await page.goto("/practice/game");
  await page.locator(".table").waitFor();
}

/** Counts what is put to the bot's Worker. */
const countRequests = (page) =>
  page.addInitScript(() => {
    const { postMessage } = Worker.prototype;
    window.requests = 0;
    Worker.prototype.postMessage = function (...rest) {
      window.requests++;
      postMessage.apply(this, rest);
    };
  });

test("no hint is given in a live match's positions, however they are reached, and other positions get one", async (t) => {
  const [me] = await liveMatch();
  const page = await visit(t, node, "/learn/questions", { account: me, prepare: countRequests });
  for (const [actions, words] of [
    [LIVE.join(" "), NO_HINT],
    ["c3h e8 d1 e7 d2 f6v", NO_HINT],
    ["e2 e8 f3h c6v f2 e7", NO_HINT],
    ["e2 e8 c3h", NO_HINT],
    [`${LIVE.join(" ")} a7h`, NO_HINT],
    ["", "· try"],
    ["e2 e8 a3h", "· try"],
  ]) {
    await practise(page, actions.split(" ").filter(Boolean));
    await press(page, "Hint");
    await sees(page, words);
    assert.equal(await page.evaluate(() => window.requests), words === NO_HINT ? 0 : 1, actions);
  }
});

test("a tab that opens on practice learns of the live match before the bot replies, and replies when it ends", async (t) => {
  const [me, rival] = await liveMatch();
  const page = await visit(t, node, "/learn/questions", { account: me, prepare: countRequests });
  let answer;
  const isAnswered = new Promise((resolve) => (answer = resolve));
  await page.route("**/api/v1/session", (route) => isAnswered.then(() => route.continue().catch(() => {})));
  await practise(page, [...LIVE, "d3"], { level: 1 });
  await sees(page, "Checking for a live match");
  answer();
  await sees(page, "The bot waits in this position until your live match ends");
  assert.equal(await page.evaluate(() => window.requests), 0);
  rival.resign();
  await myTurn(page);
});

test("a hint on show goes when the live match comes within one action of it", async (t) => {
  const [me] = await liveMatch();
  const page = await visit(t, node, "/learn/questions", { account: me });
  await practise(page, [...LIVE, "d3", "e6"]);
  await press(page, "Hint");
  await sees(page, "· try");
  const match = await newTab(page, `/match/${me.match.match}`);
  await type(match, "d3");
  await sees(page, NO_HINT);
});

test("review passes over a live match's positions, says so, and fills them in when it ends", async (t) => {
  const [me, rival] = await liveMatch();
  const game = [...LIVE, "d3", "e6", "e3"];
  const page = await visit(t, node, `/review/game#${game}`, { account: me, prepare: countRequests });
  await sees(page, "part of your live match");
  await sees(page, "% to win");
  await lacks(page, "Analysing");
  assert.equal(await page.evaluate(() => window.requests), 2);
  await page.locator(".action-list").getByText("e7").click();
  await sees(page, "No review here until your live match ends");
  rival.resign();
  await lacks(page, "part of your live match");
  await sees(page, /% to win|Better was/);
});

test("a tab that the server does not answer takes another tab's word for the match", async (t) => {
  const [me] = await liveMatch();
  const match = await visit(t, node, `/match/${me.match.match}`, { account: me, expected: NETWORK_ERRORS });
  await online(match);
  await listed(match, LIVE);
  const page = await newTab(match, "/learn/questions");
  await page.route("**/api/v1/session", (route) => route.fulfill({ status: 503 }));
  for (const [actions, words] of [
    [LIVE, NO_HINT],
    [["a3h"], "· try"],
  ]) {
    await practise(page, actions);
    await press(page, "Hint");
    await sees(page, words);
  }
});

test("going offline, or signing out, does not bring a hint in the live match", async (t) => {
  const [me] = await liveMatch();
  const options = { account: me, expected: NETWORK_ERRORS, serviceWorkers: "allow" };
  const page = await visit(t, node, `/match/${me.match.match}`, options);
  await listed(page, LIVE);
  await page.waitForFunction(() => navigator.serviceWorker.controller);
  for (const isOffline of [true, false]) {
    await page.context().setOffline(isOffline);
    if (!isOffline) {
      await page.goto("/account");
      await press(page, "Sign out");
      await answer(page, "Sign out");
      await control(page, "Sign in").waitFor();
    }
    await practise(page, LIVE);
    await press(page, "Hint");
    await sees(page, NO_HINT);
  }
});
