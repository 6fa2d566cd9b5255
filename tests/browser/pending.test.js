// Nothing is pending in silence: the page says what is unsent and what became of it, and recovers without a click.
import assert from "node:assert/strict";
import { test } from "node:test";
import { startBalancer } from "./harness/balancer.js";
import { click, listed, myTurn } from "./harness/board.js";
import { answer, control, lacks, NETWORK_ERRORS, newTab, press, sees, visit } from "./harness/browser.js";
import { connect, newAccount, online, pair, queued, seated, settled } from "./harness/players.js";
import { startNode, startRedis, until, whileStalled } from "./harness/processes.js";

const node = await startNode();
const expected = NETWORK_ERRORS;
const FORFEIT_WARNING = "You may forfeit if you stay away.";
const RESIGNING = "Sending your resignation…";

/** A match on a network that `cut` breaks and `mend` restores. */
async function onPoorNetwork(t, options) {
  const balancer = await startBalancer(node);
  const match = await seated(t, node, { site: balancer, expected, ...options });
  async function cut() {
    balancer.cut();
    await sees(match.page, "Connection lost");
  }
  return { ...match, cut, mend: balancer.reset };
}

async function resign(page) {
  await press(page, "Resign");
  await answer(page, "Resign");
}

test("a resignation made offline is shown on every screen, blocks the board, and counts on return", async (t) => {
  const { page, rival, cut, mend } = await onPoorNetwork(t, { serviceWorkers: "allow" });
  await page.waitForFunction(() => navigator.serviceWorker.controller);
  await cut();
  await resign(page);
  await sees(page, RESIGNING);
  assert.equal(await page.locator(".board.active").count(), 0);
  await press(page, "Barricade home");
  await page.locator(".strip").getByText(RESIGNING).waitFor();
  mend();
  assert.equal((await rival.next("ended")).result.reason, "resignation");
  await sees(page, `You lost against ${rival.name}, by resignation`);
});

test("a resignation that never left can be taken back", async (t) => {
  const { page, rival, cut, mend } = await onPoorNetwork(t);
  await cut();
  await resign(page);
  await page.locator(".status").getByRole("button", { name: "Keep playing" }).click();
  mend();
  await click(page, "e2");
  await rival.act("e8");
  await listed(page, ["e2", "e8"]);
});

test("a resignation made offline is dropped, with a word, once its player has played on elsewhere", async (t) => {
  const { page, me, rival, id, cut, mend } = await onPoorNetwork(t);
  await cut();
  await resign(page);
  await (await connect(node, me)).act("e2");
  await rival.act("e8");
  mend();
  await sees(page, "Your resignation was dropped: you had played on.");
  await settled(page);
  assert.equal((await node.api(`matches/${id}`)).result, null);
});

test("an action that is shown as played is still sent after its screen is left, or says why not", async (t) => {
  const { page, rival, cut, mend } = await onPoorNetwork(t, { serviceWorkers: "allow" });
  await page.waitForFunction(() => navigator.serviceWorker.controller);
  await cut();
  await click(page, "e2");
  await press(page, "Barricade home");
  await page.locator(".strip").getByText("Sending e2…").waitFor();
  mend();
  await rival.act("e8");
  await lacks(page, "Sending");

  await press(page, "Return to your match");
  await cut();
  await click(page, "e3");
  await press(page, "Barricade home");
  rival.resign();
  await rival.next("ended");
  mend();
  await sees(page, "e3 was taken back: the match had ended.");
});

test("a reload while the server is down warns, comes back by itself, and sends the action made before it", async (t) => {
  const { page, rival, cut, mend } = await onPoorNetwork(t, { serviceWorkers: "allow" });
  await page.waitForFunction(() => navigator.serviceWorker.controller);
  await cut();
  await click(page, "e2");
  await page.reload();
  await sees(page, FORFEIT_WARNING);
  mend();
  await rival.act("e8");
  await listed(page, ["e2", "e8"]);
});

test("with Redis hung, the one who acted reads that it is on its way, and nobody is shown as to move", async (t) => {
  const redis = await startRedis();
  const hung = await startNode({ redis });
  // Only the wait itself may be what the page reports.
  const prepare = (page) =>
    page.routeWebSocket(/ws$/, (socket) =>
      socket.connectToServer().onMessage((text) => JSON.parse(text).type === "refused" || socket.send(text)),
    );
  const { page, rival } = await seated(t, hung, { prepare });
  await myTurn(page);
  await whileStalled(redis, async () => {
    await click(page, "e2");
    await sees(page, "Sending e2…");
    assert.equal(await page.getByText(/Waiting for|To move/).count(), 0);
  });
  await sees(page, `Waiting for ${rival.name}`);
});

test("a player who is cut off is told how long they have, on the match and on other screens", async (t) => {
  const { page, cut, mend } = await onPoorNetwork(t, { prepare: (page) => page.clock.install() });
  await cut();
  await page
    .locator(".player.bottom")
    .getByText(/Offline: you may forfeit in 1:[123]\d/)
    .waitFor();
  await press(page, "Barricade home");
  await sees(page, /Offline: you may forfeit in 1:\d\d/);
  await page.clock.fastForward(91_000);
  await sees(page, "Offline: you may have forfeited");
  mend();
  await lacks(page, "Offline");
});

/** The other tab keeps the ticket while the page is cut off. */
async function searchingBesideAnotherTab(t) {
  const balancer = await startBalancer(node);
  const otherTab = await connect(node, await newAccount(node, "ada"));
  const page = await visit(t, balancer, "/", { account: otherTab, expected });
  await press(page, "Find a Match");
  await queued(page);
  return { page, balancer, otherTab };
}

test("a search that is cancelled offline says so until the server has heard", async (t) => {
  const { page, balancer, otherTab } = await searchingBesideAnotherTab(t);
  balancer.cut();
  await press(page, "Cancel");
  await sees(page, "Cancelling your search…");
  balancer.reset();
  await otherTab.next("unqueued");
  await lacks(page, "Cancelling");
});

test("a cancel on a silently dead connection says that it is unsent, and then that it came too late", async (t) => {
  const { page, balancer, otherTab } = await searchingBesideAnotherTab(t);
  balancer.silence();
  await press(page, "Cancel");
  await sees(page, "Cancelling your search…");
  assert.equal(await page.locator(".connection").textContent(), "", "before the loss is noticed");
  await pair(otherTab, await connect(node, await newAccount(node, "bob")));
  balancer.reset();
  await sees(page, "Your cancel came too late");
  await sees(page, "Ranked match");
});

test("a page that loads mid-match while the proxy refuses warns of the forfeit, on any screen", async (t) => {
  const { page } = await seated(t, node, { expected });
  await page.route("**/api/v1/**", (route) => route.fulfill({ status: 503, contentType: "text/html", body: "" }));
  await page.reload();
  await sees(page, FORFEIT_WARNING);
  await page.goto("/learn");
  await sees(page, FORFEIT_WARNING);
  await page.unrouteAll();
  await sees(page, "Your match is under way.");
  await lacks(page, FORFEIT_WARNING);
});

test("a bot that fails to load, or never arrives, says so and plays by itself once it can", async (t) => {
  for (const fail of [(route) => route.abort(), () => {}]) {
    const page = await visit(t, node, "/practice", { expected, prepare: (page) => page.clock.install() });
    let tries = 0;
    await page.context().route("**/bot-worker.js", (route) => (++tries, fail(route)));
    await press(page, "Start");
    await click(page, "e2");
    await until("a try", () => tries);
    await page.clock.fastForward(15_000);
    await sees(page, "The bot did not load. Trying again…");
    await page.context().unrouteAll({ behavior: "ignoreErrors" });
    await page.clock.fastForward(16_000);
    await page.locator(".action-list button").nth(1).waitFor();
    await sees(page, "Your turn");
  }
});

test("a review whose engine fails to load says so, and goes on by itself", async (t) => {
  const prepare = (page) => page.context().route("**/bot-worker.js", (route) => route.abort());
  const page = await visit(t, node, "/review/game#e2,e8", { expected, prepare });
  await sees(page, "The engine did not load");
  await page.context().unrouteAll();
  await sees(page, "No clear mistakes");
});

test("a rematch says when it is declined, withdrawn, or left for another match", async (t) => {
  const { page, rival, id } = await seated(t, node);
  rival.resign();
  async function offer() {
    await press(page, "Rematch");
    await rival.next("rematch_offered");
  }
  await offer();
  rival.send({ type: "unrematch", match: id });
  await sees(page, `${rival.name} declined the rematch.`);

  rival.send({ type: "rematch", match: id });
  await control(page, "Accept").waitFor();
  rival.send({ type: "unrematch", match: id });
  await sees(page, `${rival.name} withdrew the offer.`);

  await offer();
  rival.send({ type: "queue" });
  await sees(page, `${rival.name} has gone on to another match.`);
  rival.leave();
});

test("an offer waits a moment for an opponent who has left, and then says that they have", async (t) => {
  const { page, rival } = await seated(t, node, { prepare: (page) => page.clock.install() });
  rival.resign();
  await press(page, "Rematch");
  await rival.next("rematch_offered");
  rival.leave();
  await sees(page, `${rival.name} has left. The offer stands for a moment.`);
  const back = await connect(node, rival);
  await back.next("rematch_offered");
  await sees(page, `Waiting for ${rival.name} to accept`);

  back.leave();
  await sees(page, "The offer stands for a moment");
  await page.clock.setSystemTime((await page.evaluate(() => Date.now())) + 21_000);
  await sees(page, new RegExp(`^${rival.name} has left\\.$`));
  assert.equal(await control(page, "Withdraw").count(), 0);
});

test("an offer that is made offline, or that a dropped connection ended, is made on return", async (t) => {
  const { page, rival, cut, mend } = await onPoorNetwork(t);
  rival.resign();
  await sees(page, "You won");
  await cut();
  await press(page, "Rematch");
  await sees(page, "Asking for a rematch…");
  mend();
  await rival.next("rematch_offered");
  await sees(page, "Waiting for");

  await cut();
  await rival.next("rematch_withdrawn");
  mend();
  await rival.next("rematch_offered");
});

test("an offer is not made again after a long break, and leaving its screen says that it is withdrawn", async (t) => {
  const { page, rival, cut, mend } = await onPoorNetwork(t, { prepare: (page) => page.clock.install() });
  rival.resign();
  await press(page, "Rematch");
  await rival.next("rematch_offered");
  await cut();
  await rival.next("rematch_withdrawn");
  await page.clock.setSystemTime((await page.evaluate(() => Date.now())) + 600_000);
  mend();
  await sees(page, "The offer has ended.");

  await press(page, "Rematch");
  await rival.next("rematch_offered");
  await press(page, "Review");
  await sees(page, "Your rematch offer is withdrawn.");
  await rival.next("rematch_withdrawn");
});

test("an offer that came while a tab was away shows on its return, and in a new tab", async (t) => {
  const { page, me, rival, id, cut, mend } = await onPoorNetwork(t);
  rival.resign();
  await sees(page, "You won");
  const phone = await connect(node, me);
  await cut();
  rival.send({ type: "rematch", match: id });
  await phone.next("rematch_offered");
  mend();
  await control(page, "Accept").waitFor();
  const tab = await newTab(page, "/learn");
  await online(tab);
  await sees(tab, "Your opponent offers a rematch");
  await press(tab, "Decline");
  await rival.next("rematch_withdrawn");
  await control(page, "Rematch").waitFor();
});
