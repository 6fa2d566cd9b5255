// Playing without an account, and taking one afterwards.
import assert from "node:assert/strict";
import { test } from "node:test";
import { invitationFrom, loseAnswer, playerOf, saveCode } from "./harness/accounts.js";
import { listed, type } from "./harness/board.js";
import { answer, control, lacks, NETWORK_ERRORS, newTab, press, sees, SMALL_PHONE, visit } from "./harness/browser.js";
import { inspect } from "./harness/inspect.js";
import { connect, enterCredentials, newAccount, online, PASSWORD, queued, signUp } from "./harness/players.js";
import { startNode, until } from "./harness/processes.js";

const node = await startNode();
const expected = NETWORK_ERRORS;
const newHost = async () => connect(node, await newAccount(node, "ada"));

async function newGuest() {
  const { token, player } = await node.api("guest", { body: {} });
  return { token, ...player };
}

test("one press seats a guest, who plays again, and whose account then keeps both matches", async (t) => {
  const host = await newHost();
  const page = await visit(t, node, await invitationFrom(host), { device: SMALL_PHONE });
  await sees(page, `${host.name} invites you`);
  await inspect(page, "guest-invitation");
  let made = 0;
  page.on("request", (request) => request.url().endsWith("/api/v1/guest") && made++);
  await control(page, "Play as a guest").dblclick();
  await sees(page, /Friendly match/);
  assert.equal(made, 1);
  const guest = await playerOf(page);
  assert.match(guest.name, /^Guest-\d+$/);
  assert.equal(await page.locator(".player.bottom .name").textContent(), guest.name, "with no rating");

  const { match } = await host.next("state");
  host.resign();
  await sees(page, "An account keeps your matches");
  await inspect(page, "guest-result");
  await press(page, "Rematch");
  await host.next("rematch_offered");
  host.send({ type: "rematch", match });
  const second = await host.next("state", (state) => state.match !== match);
  await page.waitForURL(`/match/${second.match}`);
  host.resign();

  await sees(page, "You won");
  await press(page, "Find a Match");
  await sees(page, "A ranked match takes an account");
  await sees(page, `The matches that you played as ${guest.name} stay yours`);
  await inspect(page, "guest-sign-up");
  await page.goBack();
  await sees(page, "You won");
  await press(page, "Find a Match");
  await enterCredentials(page, "settler");
  await saveCode(page);
  await queued(page);
  await press(page, "Cancel");
  await press(page, "settler");
  await page.locator(".stats").waitFor();
  assert.equal(await page.locator(".history li").count(), 2);
  assert.equal((await playerOf(page)).id, guest.id);
});

test("a visitor invites as a guest, and a claim in another tab, whose answer is lost, leaves the match alone", async (t) => {
  const page = await visit(t, node, "/", { expected });
  await press(page, "Play a friend");
  await control(page, "Invite as a guest").waitFor();
  await press(page, "Invite as a guest");
  const link = await until("the link", () => page.getByLabel("Invitation link").inputValue());
  const friend = await newHost();
  friend.send({ type: "accept", invite: link.split("/").at(-1) });
  const { seat } = await friend.next("state");
  await sees(page, /Friendly match/);
  const board = await page.locator(".table").elementHandle();
  let sockets = 0;
  page.on("websocket", () => sockets++);

  const [idle, tab] = [await newTab(page, "/account"), await newTab(page, "/sign-up")];
  await sees(idle, "You are a guest");
  await loseAnswer(tab, "me/claim");
  await enterCredentials(tab, "midgame");
  await sees(tab, "No answer came");
  await sees(idle, "Signed in as midgame");
  await control(tab, "midgame").waitFor();
  await press(tab, "Sign up");
  assert.match(await saveCode(tab), /^(\w{4}-){4}\w{4}$/);
  await control(tab, "Return to your match").waitFor();

  await page.bringToFront();
  await page.locator(".player.bottom").getByText("midgame").waitFor();
  for (const [ply, action] of ["e2", "e8"].entries()) await (ply === seat ? friend.act(action) : type(page, action));
  await listed(page, ["e2", "e8"]);
  assert.ok(await board.evaluate((element) => element.isConnected), "the board was not drawn anew");
  assert.equal(sockets, 0);
  friend.resign();
  await sees(page, "You won");
  assert.equal(await page.locator(".account-offer").count(), 0);
});

test("a guest is shown no rating, is told of removal, and is warned before signing out for good", async (t) => {
  const guest = await newGuest();
  const page = await visit(t, node, "/", { account: guest, device: SMALL_PHONE, expected });
  await sees(page, `Playing as ${guest.name}`);
  await press(page, guest.name);
  await sees(page, "You are a guest");
  assert.doesNotMatch(await page.locator("main").innerText(), /Elo|Wood|Trophies/);
  await inspect(page, "guest-profile");
  await press(page, "Account");
  await sees(page, "After 30 days away you are removed");
  await inspect(page, "guest-account");

  const other = await newTab(page, "/account");
  await online(other);
  await page.bringToFront();
  await press(page, "Sign out");
  await sees(page, "A guest cannot sign in again");
  await answer(page, "Stay");
  assert.equal((await playerOf(page)).id, guest.id);
  await press(page, "Sign out");
  await answer(page, "Sign out for good");
  await page.waitForURL("/");
  await sees(other, "Welcome");
  assert.equal(await other.getByLabel("Name").inputValue(), "");
  await assert.rejects(node.api("me", guest), /401/);
});

test("a guest can sign in to an account, told that their matches stay behind, or be deleted without a password", async (t) => {
  await signUp(node, "regular");
  const [first, second] = [await newGuest(), await newGuest()];
  const page = await visit(t, node, "/sign-in?next=/ladder", { account: first, expected });
  await sees(page, `The matches that you played as ${first.name} stay behind`);
  await inspect(page, "guest-sign-in");
  await enterCredentials(page, "regular", PASSWORD);
  await page.waitForURL("/ladder");
  await control(page, "regular").waitFor();

  await page.context().addCookies([{ name: "barricade_token", value: second.token, url: node.url }]);
  await page.goto("/account");
  await press(page, "Delete guest");
  await answer(page, "Delete for good");
  await sees(page, `${second.name} is deleted`);
  await assert.rejects(node.api("me", second), /401/);
});

test("a guest who is refused is offered an account, and a press whose answer is lost can be repeated", async (t) => {
  const page = await visit(t, node, await invitationFrom(await newHost()), { expected });
  const json = { code: "forbidden", message: "This site takes no guests." };
  await page.route("**/api/v1/guest", (route) => route.fulfill({ status: 403, json }), { times: 1 });
  await press(page, "Play as a guest");
  await sees(page, "This site takes no guests. You can still play with an account.");
  await loseAnswer(page, "guest");
  await press(page, "Play as a guest");
  await sees(page, "The server cannot be reached");
  await press(page, "Play as a guest");
  await sees(page, /Friendly match/);
  await lacks(page, "invites you");
});
