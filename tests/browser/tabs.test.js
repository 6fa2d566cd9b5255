// Every tab and device tells the same truth: searches, sign-ins, invitations and the practice game.
import assert from "node:assert/strict";
import { test } from "node:test";
import { startBalancer } from "./harness/balancer.js";
import { listed, type } from "./harness/board.js";
import { answer, control, lacks, NETWORK_ERRORS, newTab, PHONE, press, sees, visit } from "./harness/browser.js";
import {
  connect,
  enterCredentials,
  newAccount,
  online,
  PASSWORD,
  queued,
  settled,
  signUp,
  win,
} from "./harness/players.js";
import { startNode, until } from "./harness/processes.js";

const node = await startNode({ settings: { "matchmaking.wave_ms": 20 } });
const expected = NETWORK_ERRORS;
const SEARCHING = "Finding you a match";

/** Asks once the page has had its say. */
async function holdsTicket(page, account) {
  await online(page);
  await settled(page);
  const other = await connect(node, account);
  other.leave();
  return other.hello.queued;
}

async function cutOff(page, balancer) {
  // Or the screen's code would fail, and the page reload.
  await page.locator("main:not([aria-busy])").waitFor();
  balancer.cut();
  await sees(page, "Connection lost");
}

/** A phone that shows Home, and was cut off while its player searched on another device. */
async function phoneCutOffDuringSearch(t) {
  const balancer = await startBalancer(node);
  const laptop = await connect(node, await newAccount(node, "ada"));
  const phone = await visit(t, balancer, "/", { account: laptop, device: PHONE, expected });
  laptop.send({ type: "queue" });
  await sees(phone, SEARCHING);
  await cutOff(phone, balancer);
  return { balancer, laptop, phone };
}

test("a phone that only showed a search does not renew it after it was cancelled on a laptop", async (t) => {
  const { balancer, laptop, phone } = await phoneCutOffDuringSearch(t);
  laptop.send({ type: "unqueue" });
  await laptop.next("unqueued");
  balancer.reset();
  await sees(phone, "Your search has ended");
  assert.equal(await holdsTicket(phone, laptop), false);
  await lacks(phone, SEARCHING);
});

test("nor after the laptop has played a match and left: it tells the result instead", async (t) => {
  const { balancer, laptop, phone } = await phoneCutOffDuringSearch(t);
  await win(laptop, await connect(node, await newAccount(node, "bob")));
  laptop.leave();
  balancer.reset();
  await sees(phone, "You won against bob");
  assert.equal(await holdsTicket(phone, laptop), false);
});

test("the tab that searched renews its search after a short break, and gives it up after a long one", async (t) => {
  const balancer = await startBalancer(node);
  const account = await newAccount(node, "ada");
  const page = await visit(t, balancer, "/", { account, expected, prepare: (page) => page.clock.install() });
  await press(page, "Find a Match");
  await queued(page);
  await cutOff(page, balancer);
  await sees(page, "Joining the queue");
  balancer.reset();
  await sees(page, "Opponents rated");
  assert.equal(await holdsTicket(page, account), true);

  // As on a phone that slept: the time has passed, and no timer has run.
  await cutOff(page, balancer);
  await page.clock.setSystemTime((await page.evaluate(() => Date.now())) + 600_000);
  await until("the ticket to end", async () => (await node.api("lobby")).searching === 0);
  balancer.reset();
  await sees(page, "The connection was away too long. Your search has ended");
  await page.waitForURL("/");
  assert.equal(await holdsTicket(page, account), false);
});

test("a tab that is cut off for long does not call a search ended that another device keeps", async (t) => {
  const balancer = await startBalancer(node);
  const laptop = await connect(node, await newAccount(node, "ada"));
  const prepare = (page) => page.clock.install();
  const page = await visit(t, balancer, "/", { account: laptop, expected, prepare });
  await press(page, "Find a Match");
  await queued(page);
  await cutOff(page, balancer);
  await page.clock.fastForward(21_000);
  await sees(page, "unless another tab or device keeps it");
  balancer.reset();
  await sees(page, SEARCHING);
  await press(page, "Cancel");
  await laptop.next("unqueued");
});

test("a search that was asked for during an outage does not start long after", async (t) => {
  const account = await newAccount(node, "ada");
  async function prepare(page) {
    await page.clock.install();
    await page.route("**/api/v1/**", (route) => route.abort());
  }
  const page = await visit(t, node, "/search", { account, expected, prepare });
  await sees(page, "This page keeps trying");
  await page.clock.fastForward(60_000);
  await page.unrouteAll();
  await sees(page, "Your search did not start");
  assert.equal(await holdsTicket(page, account), false);
});

test("a sign-out ends a search for good: whoever signs in next is not put in the queue", async (t) => {
  const [first, second] = [await signUp(node, "first"), await signUp(node, "second")];
  const page = await visit(t, node, "/search", { account: first, expected });
  await queued(page);
  await press(await newTab(page, "/account"), "Sign out");
  await sees(page, "Your sign-in has ended");
  await enterCredentials(page, second.name);
  await page.waitForURL("/");
  assert.equal(await holdsTicket(page, second), false);
});

test("the tab that searched does not renew it if its player has played elsewhere meanwhile", async (t) => {
  const balancer = await startBalancer(node);
  const laptop = await connect(node, await newAccount(node, "ada"));
  const page = await visit(t, balancer, "/search", { account: laptop, expected });
  await queued(page);
  await cutOff(page, balancer);
  await win(laptop, await connect(node, await newAccount(node, "bob")));
  balancer.reset();
  await page.waitForURL("/");
  assert.equal(await holdsTicket(page, laptop), false);
});

test("leaving the site ends a search, and neither another address nor Back renews it", async (t) => {
  const account = await newAccount(node, "ada");
  const page = await visit(t, node, "/", { account });
  for (const comeBack of [() => page.goto("/ladder"), () => page.goBack()]) {
    await page.goto("/");
    await press(page, "Find a Match");
    await queued(page);
    await page.goto("about:blank");
    await until(
      "the ticket to end",
      async () => !(await connect(node, account).then((me) => (me.leave(), me))).hello.queued,
    );
    await comeBack();
    await sees(page, "Your search has ended");
    assert.equal(await holdsTicket(page, account), false);
  }
});

test("every tab follows a sign-in and a sign-out, and none starts a search or takes a seat for it", async (t) => {
  const account = await signUp(node, "follower");
  const host = await connect(node, await newAccount(node, "bob"));
  host.send({ type: "invite" });
  const page = await visit(t, node, "/sign-in", { expected });
  const [waiting, invited] = [
    await newTab(page, "/search"),
    await newTab(page, `/invite/${(await host.next("invited")).invite}`),
  ];
  await sees(waiting, "Your search starts as soon as you are in");
  await sees(invited, "Play as a guest");

  await enterCredentials(page, account.name);
  await sees(invited, "You are now signed in as follower");
  await control(invited, "Play").waitFor();
  await waiting.waitForURL("/");
  assert.equal(await holdsTicket(waiting, account), false);
  assert.equal(host.match, null);

  await page.goto("/account");
  await press(page, "Sign out");
  await sees(invited, "Play as a guest");
  await waiting.locator("#header").getByText("Sign in").waitFor();
  await lacks(waiting, "1200 Elo");
});

test("a page that shows one account cannot delete, change or sign out another, and catches up", async (t) => {
  const [shown, other] = [await signUp(node, "shown"), await signUp(node, "other")];
  const page = await visit(t, node, "/", { expected });
  const holdToken = ({ token }) =>
    page.context().addCookies([{ name: "barricade_token", value: token, url: node.url }]);
  async function remove() {
    await page.getByLabel("Your password").fill(PASSWORD);
    await press(page, "Delete account");
    await sees(page, "Delete the account shown?");
    await answer(page, "Delete for good");
  }
  async function changePassword() {
    await page.getByLabel("Current password").fill(PASSWORD);
    await page.getByLabel("New password").fill("battery staple");
    await press(page, "Change password");
  }
  for (const act of [remove, changePassword, () => press(page, "Sign out")]) {
    await holdToken(shown);
    await page.goto("/account");
    await online(page);
    // Or the request for this list would be the one to find the other's token.
    await sees(page, "You can block a player");
    await holdToken(other);
    const refusal = page.waitForResponse((response) => response.status() === 409);
    await act();
    assert.equal((await (await refusal).json()).code, "wrong_account");
    await page.locator("main").getByText("Signed in as other").waitFor();
  }
  for (const account of [shown, other]) {
    assert.equal((await node.api("me", account)).player.name, account.name);
    await node.api("sign-in", { body: { name: account.name, password: PASSWORD } });
  }
});

test("an open invitation shows on every screen, in a new tab, and goes from all when it is withdrawn", async (t) => {
  const page = await visit(t, node, "/friend", { account: await newAccount(node, "ada") });
  await sees(page, "It works once");
  const link = await page.getByLabel("Invitation link").inputValue();
  await press(page, "Learn");
  await sees(page, "Your invitation is open");
  const tab = await newTab(page, "/");
  await press(tab, "Show it");
  assert.equal(await tab.getByLabel("Invitation link").inputValue(), link);
  await press(page, "Withdraw");
  await tab.waitForURL("/");
  for (const each of [page, tab]) await lacks(each, "Your invitation is open");
});

test("a search and an invitation are never open together, and the player chooses which goes", async (t) => {
  const account = await newAccount(node, "ada");
  const friend = await connect(node, await newAccount(node, "bob"));
  const page = await visit(t, node, "/friend", { account });
  await sees(page, "It works once");
  const invite = (await page.getByLabel("Invitation link").inputValue()).split("/").at(-1);
  await page.goto("/search");
  await sees(page, "Your invitation is open");
  assert.equal(await holdsTicket(page, account), false);
  await press(page, "Withdraw it and search");
  await queued(page);
  friend.send({ type: "accept", invite });
  assert.equal((await friend.next("refused")).code, "invite_unknown");

  await press(page, "Barricade home");
  await press(page, "Play a friend");
  await sees(page, "You are searching");
  await press(page, "Stop it and invite");
  await sees(page, "It works once");
  assert.equal(await holdsTicket(page, account), false);
});

test("a new tab makes no invitation before its socket has said whether another tab is searching", async (t) => {
  const laptop = await connect(node, await newAccount(node, "ada"));
  laptop.send({ type: "queue" });
  await laptop.next("queued");
  let dial;
  const dialled = new Promise((resolve) => (dial = resolve));
  const prepare = (page) => page.routeWebSocket(/ws$/, (socket) => dialled.then(() => socket.connectToServer()));
  const page = await visit(t, node, "/friend", { account: laptop, prepare });
  await sees(page, "Making your link");
  dial();
  await sees(page, "You are searching");
  await settled(page);
  assert.equal((await node.api("session", laptop)).invitation, null);
  laptop.leave();
});

async function twoPracticeTabs(t, options) {
  const page = await visit(t, node, "/practice", options);
  await page.getByLabel("Two at one screen").check();
  await press(page, "Start");
  await type(page, "e2");
  const newer = await newTab(page, "/practice/game");
  await type(newer, "e8");
  return [page, newer];
}

test("two practice tabs show one game, and a new game replaces it in both", async (t) => {
  const [older, newer] = await twoPracticeTabs(t);
  await listed(older, ["e2", "e8"]);
  await press(newer, "New game");
  await press(newer, "Start");
  await sees(older, "Another tab has started this game");
  await type(newer, "d1");
  await listed(older, ["d1"]);
});

test("a practice tab that slept through the other's actions does not overwrite them, by Routes or by an action", async (t) => {
  const deafen = () => addEventListener("storage", (event) => event.stopImmediatePropagation());
  const [older, newer] = await twoPracticeTabs(t, { prepare: (page) => page.addInitScript(deafen) });
  await listed(older, ["e2"]);
  await press(older, "Routes");
  await listed(older, ["e2", "e8"]);
  await type(newer, "e3");
  await older.waitForFunction(() => localStorage.practice.includes("e3"));
  await type(older, "d2");
  await newer.reload();
  for (const tab of [older, newer]) await listed(tab, ["e2", "e8", "e3"]);
});

test("the theme and the sound follow another tab", async (t) => {
  const [page, tab] = await twoPracticeTabs(t, { colorScheme: "light" });
  await press(page, "Switch between light and dark");
  await press(page, "Mute");
  await tab.locator("html[data-theme=dark] [aria-label=Mute][aria-pressed=true]").waitFor();
});
