// What a player sees when nodes and networks fail.
import assert from "node:assert/strict";
import { test } from "node:test";
import { startBalancer } from "./harness/balancer.js";
import { click, listed, myTurn, pawnAt } from "./harness/board.js";
import { NETWORK_ERRORS, press, sees, visit } from "./harness/browser.js";
import { connect, newAccount, newMatch, online, PASSWORD, queued, seated } from "./harness/players.js";
import { startNode, startRedis, until } from "./harness/processes.js";

const redis = await startRedis();
const node = await startNode({ redis });
const expected = NETWORK_ERRORS;

/** Stops the page's timers, so that whatever happens next was not waited for. */
const freeze = async (page) => page.clock.pauseAt((await page.evaluate(() => Date.now())) + 3500);
const withClock = (page) => page.clock.install();

/** From watching one's own match, on one's own turn. */
async function signInToMove(page, { name }) {
  await press(page, "Sign in");
  await page.getByLabel("Name").fill(name);
  await page.getByLabel("Password").fill(PASSWORD);
  await page.keyboard.press("Enter");
  await sees(page, "Your turn");
}

test("two browsers on two nodes finish their match after its node is killed, and a spectator follows", async (t) => {
  const doomed = await startNode({ redis });
  const balancer = await startBalancer(doomed);
  // The match starts on the node of whoever has waited longer.
  const early = await visit(t, balancer, "/search", { account: await newAccount(node, "ada"), expected });
  await until("the first ticket", async () => (await node.api("lobby")).searching === 1);
  const late = await visit(t, node, "/search", { account: await newAccount(node, "bob") });
  await Promise.all([early, late].map((page) => sees(page, "Ranked match")));
  const pages = (await early.locator(".player.bottom.seat-0").count()) ? [early, late] : [late, early];
  const id = late.url().split("/").at(-1);
  const { owner } = await node.admin(`matches/${id}`);
  const spectator = await visit(t, node, `/match/${id}`);
  await online(spectator);

  const actions = "e2 d9 e3 d8 e4 d7 e5 d6 e6 d5 e7 d4 e8 d3 e9".split(" ");
  for (const [index, action] of actions.entries()) {
    if (index === 6) {
      await myTurn(pages[0]);
      await doomed.kill();
      await sees(early, "Connection lost");
      balancer.point(node);
    }
    await click(pages[index % 2], action);
    if (index === 8) assert.notEqual((await node.admin(`matches/${id}`)).owner, owner);
  }
  await sees(pages[0], "You won");
  await sees(pages[1], "You lost");
  await Promise.all([...pages, spectator].map((page) => listed(page, actions)));
  assert.deepEqual((await node.api(`matches/${id}`)).actions, actions);
});

test("a lone node that is killed and started again still has the match and the sign-in", async (t) => {
  const lone = await startNode();
  const balancer = await startBalancer(lone);
  const { page, rival } = await seated(t, lone, { site: balancer, expected });
  await click(page, "e2");
  await rival.act("e8");
  await myTurn(page);
  await lone.kill();
  await click(page, "e3h");
  await sees(page, "Connection lost");

  const again = await startNode({ dataDir: lone.dataDir });
  balancer.point(again);
  const back = await connect(again, rival);
  await back.act("e7");
  await listed(page, ["e2", "e8", "e3h", "e7"]);
  back.resign();
  await sees(page, "Elo 1220");
});

test("a silent network is noticed within 10 s, and the action made meanwhile is sent again", async (t) => {
  const balancer = await startBalancer(node);
  const { page, rival, id } = await seated(t, node, { site: balancer, expected, prepare: withClock });
  await myTurn(page);
  balancer.silence();
  await click(page, "e2");
  await pawnAt(page, 0, "e2");
  await freeze(page);
  await page.clock.runFor(6000);
  assert.match(await page.locator(".connection").textContent(), /Connection lost/);
  assert.equal((await node.api(`matches/${id}`)).version, 0);

  // The clock is still stopped, so only coming online can be what reconnects.
  balancer.reset();
  await page.evaluate(() => dispatchEvent(new Event("online")));
  assert.equal((await rival.next("acted")).action, "e2");
  assert.equal(await page.locator(".connection").textContent(), "");
});

test("a phone that wakes reconnects at once, and learns that its match has ended", async (t) => {
  const balancer = await startBalancer(node);
  const { page, rival } = await seated(t, node, { site: balancer, expected, prepare: withClock });
  await freeze(page);
  balancer.reset();
  await until("the notice", () => page.locator(".connection").textContent());
  rival.resign();
  await rival.next("ended");
  await page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));
  await sees(page, "You won");
});

test("a search goes on at another node as soon as its node shuts down", async (t) => {
  const leaving = await startNode({ redis, settings: { "drain.spread_secs": 0 } });
  const balancer = await startBalancer(leaving);
  const account = await newAccount(node, "ada");
  const page = await visit(t, balancer, "/search", { account, expected, prepare: withClock });
  await queued(page);
  await freeze(page);
  balancer.point(node);
  await leaving.drain();
  await until("the notice", () => page.locator(".connection").textContent());
  // Less than the shortest backoff.
  await page.clock.runFor(50);
  await online(page);
  await page.clock.resume();

  const rival = await connect(node, await newAccount(node, "bob"));
  rival.send({ type: "queue" });
  await page.waitForURL(`/match/${(await rival.next("state")).match}`);
});

test("a stale tab's action is taken back with the reason, and the tab catches up", async (t) => {
  let deaf = false;
  const prepare = (page) =>
    page.routeWebSocket(/ws$/, (socket) => {
      socket.connectToServer().onMessage((text) => (deaf && JSON.parse(text).type === "acted") || socket.send(text));
    });
  const { page, me, rival, id } = await seated(t, node, { prepare });
  await myTurn(page);
  deaf = true;
  await (await connect(node, me)).act("e2");
  await rival.act("e8");
  await click(page, "d1");
  await sees(page, "d1 was taken back: the position had changed.");
  await listed(page, ["e2", "e8"]);
  await pawnAt(page, 0, "e2");
  assert.deepEqual((await node.api(`matches/${id}`)).actions, ["e2", "e8"]);
});

test("a sign-in that ends mid-match leads back to the match", async (t) => {
  const { page, me, rival, id } = await seated(t, node, { expected });
  await node.admin(`players/${me.name}/password`, { password: PASSWORD });
  await sees(page, "Sign in again to return to your match");
  await page.getByLabel("Name").fill(me.name);
  await page.getByLabel("Password").fill(PASSWORD);
  await press(page, "Sign in");
  await page.waitForURL(`/match/${id}`);
  await click(page, "e2");
  assert.equal((await rival.next("acted")).action, "e2");
});

test("a player who opens their match with a dead cookie can watch it, and sign in to play", async (t) => {
  const [first, second] = await newMatch(node);
  await node.admin(`players/${second.name}/password`, { password: PASSWORD });
  const page = await visit(t, node, `/match/${first.match.match}`, { account: second });
  await online(page);
  await first.act("e2");
  await listed(page, ["e2"]);
  await signInToMove(page, second);
});

test("behind a proxy's password, and beside other programs' cookies, a visitor watches, signs in and plays", async (t) => {
  const balancer = await startBalancer(node, { asksPassword: true });
  const [first, second] = await newMatch(node);
  await node.admin(`players/${second.name}/password`, { password: PASSWORD });
  const httpCredentials = { username: "staff", password: "sesame" };
  const page = await visit(t, balancer, `/match/${first.match.match}`, { httpCredentials });
  await online(page);
  await first.act("e2");
  await listed(page, ["e2"]);

  await signInToMove(page, second);
  await page.evaluate(() => {
    for (const cookie of ["nameless", "city=Zürich", "share=100%FF", "barricade_token=theirs; path=/api"])
      document.cookie = cookie.includes("path") ? cookie : `${cookie}; path=/`;
  });
  await page.reload();
  await click(page, "e8");
  await first.next("acted", ({ action }) => action === "e8");
});

test("a match that both players left shows as not counted, on its page and in the history", async (t) => {
  const hasty = await startNode({ settings: { "match.abandon_secs": 1 } });
  const peers = await newMatch(hasty);
  const id = peers[0].match.match;
  for (const peer of peers) peer.leave();
  await until("the result", async () => (await hasty.api(`matches/${id}`)).result);
  const page = await visit(t, hasty, `/match/${id}`, { account: peers[0] });
  await sees(page, "Both players left");
  await sees(page, "Not counted");
  assert.doesNotMatch(await page.locator("main").innerText(), /lost|won|winner/i);

  await page.goto(`/player/${peers[0].name}`);
  await sees(page, "Both left");
  await sees(page, "0–0");
  assert.doesNotMatch(await page.locator(".history").innerText(), /Lost|Won/);
});
