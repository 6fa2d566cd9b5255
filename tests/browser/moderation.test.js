// What players see of the staff's work: the notice and its pause, voids, new names and bans; and the times of actions.
// With SCREENSHOTS set to a folder, it also saves pictures.
import assert from "node:assert/strict";
import { test } from "node:test";
import { startBalancer } from "./harness/balancer.js";
import { listed, myTurn, pointOf } from "./harness/board.js";
import {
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
import { inspect } from "./harness/inspect.js";
import {
  connect,
  enterCredentials,
  member,
  newAccount,
  online,
  pair,
  queued,
  seated,
  settled,
  win,
} from "./harness/players.js";
import { startNode, until } from "./harness/processes.js";
import { refuser } from "./harness/refuser.js";

const node = await startNode({ settings: { "matchmaking.wave_ms": 20 } });
const LONGEST = `<b>We move at noon.</b> ${"W".repeat(60)} ${"Matches that have begun go on. ".repeat(14)}`
  .slice(0, 496)
  .concat(" End");
const POLL_MS = 60_000;

const lift = () => node.admin("notice", undefined, "DELETE");
function post(t, text, pause = false) {
  t.after(lift);
  return node.admin("notice", { text, pause_matches: pause }, "PUT");
}
const voidMatch = (id) => node.admin(`matches/${id}/void`, { reason: "An outage." });
const rename = ({ name }, to) => node.admin(`players/${name}/rename`, { name: to, reason: "It was <i>rude</i>" });
const player = async (name) => connect(node, await newAccount(node, name));
const becomeVisible = (page) => page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));

function requestsTo(page, path) {
  const asked = [];
  page.on("request", (request) => request.url().includes(path) && asked.push(request));
  return asked;
}

test("a visitor with no socket sees the notice come, change and go, and dismisses each text in every tab", async (t) => {
  const page = await visit(t, node, "/sign-in", { device: SMALL_PHONE, prepare: (page) => page.clock.install() });
  await page.getByLabel("Name").fill("ada");
  await post(t, LONGEST);
  await page.clock.fastForward(POLL_MS);
  await sees(page, LONGEST);
  await hears(page, LONGEST);
  assert.equal(await page.evaluate(() => document.activeElement.name), "name");
  await inspect(page, "notice");

  const other = await newTab(page, "/ladder");
  await sees(other, LONGEST);
  await press(other, "Dismiss the notice");
  await lacks(page, LONGEST);
  await post(t, "We move at one.");
  await becomeVisible(page);
  await sees(page, "We move at one.");
  await lift();
  await page.clock.fastForward(POLL_MS);
  await lacks(page, "We move at one.");
});

test("the notice shows when the session cannot be read and its code failed at first, and offline nothing is asked", async (t) => {
  await post(t, "The store is away.");
  let failed;
  async function prepare(page) {
    await page.clock.install();
    await page.route("**/api/v1/session", (route) => route.fulfill({ status: 503 }));
    await page.route("**/shell/banners.js*", (route) => route.abort(), { times: 1 });
    failed = page.waitForEvent("requestfailed");
  }
  const page = await visit(t, node, "/practice", { prepare, expected: NETWORK_ERRORS });
  await failed;
  await until("the notice", () => becomeVisible(page).then(() => page.locator(".banner").count()));
  await sees(page, "The store is away.");
  await page.locator("main:not([aria-busy]) h1").waitFor();

  await page.context().setOffline(true);
  await page.waitForFunction(() => !navigator.onLine);
  await page.evaluate(() => {
    const { fetch } = window;
    window.polls = 0;
    window.fetch = (url, options) => ((window.polls += String(url).endsWith("/notice")), fetch(url, options));
  });
  await page.clock.fastForward(POLL_MS);
  await becomeVisible(page);
  assert.equal(await page.evaluate(() => window.polls), 0);
});

test("in a match the notice neither moves nor covers the board, and a double tap dismisses only one thing", async (t) => {
  const { page, me, rival } = await seated(t, node, { device: SMALL_PHONE });
  await myTurn(page);
  const { x, y } = await pointOf(page, "e2");
  const before = await page.locator(".board").boundingBox();
  await post(t, LONGEST, true);
  await sees(page, "New matches are paused.");
  assert.deepEqual(await page.locator(".board").boundingBox(), before);
  const banner = await page.locator("#banners").boundingBox();
  assert.ok(banner.y + banner.height <= (await page.locator(".player.top").boundingBox()).y);
  await page.touchscreen.tap(x, y);
  await press(page, "Move to e2");
  await rival.next("acted");
  await inspect(page, "notice-in-match");

  await rename(me, "calm");
  await hears(page, "Sign in as calm from now on.");
  await page.touchscreen.tap(...(await placeOf(control(page, "Read in full"))));
  await page.getByRole("dialog").getByText(LONGEST).waitFor();
  await inspect(page, "notice-in-full");
  await press(page, "Close");
  await page.mouse.dblclick(...(await placeOf(control(page, "Dismiss the notice"))));
  await lacks(page, "New matches are paused.");
  await sees(page, "A moderator has changed your name.");
  assert.deepEqual(await page.locator(".board").boundingBox(), before);
});

test("a notice that was lifted while the connection was down goes on reconnecting", async (t) => {
  const balancer = await startBalancer(node);
  await post(t, "Back soon.");
  const page = await visit(t, balancer, "/", { account: await newAccount(node, "ada"), expected: NETWORK_ERRORS });
  await Promise.all([sees(page, "Back soon."), sees(page, "in a match"), online(page)]);
  balancer.cut();
  await sees(page, "Connection lost");
  await lift();
  balancer.reset();
  await lacks(page, "Back soon.");
});

test("a socket that is greeted with no notice drops the one that the session gave", async (t) => {
  await post(t, "Back soon.");
  const wire = refuser();
  wire.hide("notice");
  const prepare = (page) => page.clock.install().then(() => wire.prepare(page));
  const page = await visit(t, node, "/", { account: await newAccount(node, "ada"), prepare });
  await Promise.all([hears(page, "Back soon."), online(page)]);
  await page.clock.fastForward(3000);
  await lacks(page, "Back soon.");
});

test("a search from before the pause, and one begun in it, say so, ask for nothing, and meet afterwards", async (t) => {
  const early = await visit(t, node, "/search", { account: await newAccount(node, "ada"), device: SMALL_PHONE });
  await queued(early);
  await post(t, "Back in five minutes.", true);
  await sees(early, "You keep your place");
  await inspect(early, "paused-search");
  await press(early, "Practice while you wait");
  await sees(early, "Your search is paused.");
  await early.goBack();
  await sees(early, "You keep your place");

  const wire = refuser();
  const late = await visit(t, node, "/", { account: await newAccount(node, "bob"), ...wire });
  await Promise.all([sees(late, "Back in five minutes."), online(late)]);
  await press(late, "Find a Match");
  await sees(late, "Waiting to join the queue");
  await settled(late);
  assert.equal(wire.passed("queue"), 0);
  await lift();
  for (const page of [early, late]) await sees(page, "Ranked match");
});

test("an invitation and a rematch say that matches are paused, and work afterwards", async (t) => {
  const host = await player("ada");
  host.send({ type: "invite" });
  const { invite } = await host.next("invited");
  await post(t, "Back in five minutes.", true);
  const wire = refuser();
  const page = await visit(t, node, `/invite/${invite}`, { account: await newAccount(node, "bob"), ...wire });
  await sees(page, "the match starts when the pause ends");
  await online(page);
  await settled(page);
  // The one is that of `settled`.
  assert.equal(wire.passed("accept"), 1);
  await lift();
  await sees(page, /Friendly match/);

  await post(t, "Back in five minutes.", true);
  await host.next("state");
  host.resign();
  await sees(page, "New matches are paused, and rematches with them.");
  await placeOf(control(page, "Find a Match"));
  await control(page, "Rematch").click({ force: true });
  await settled(page);
  assert.equal(wire.passed("rematch"), 0);
  await lift();
  await press(page, "Rematch");
  await host.next("rematch_offered");
});

test("a void is told at the next visit until it is dismissed, and is neither a win nor in the chart", async (t) => {
  const [me, rival] = [await player("ada"), await player("bob")];
  const voided = await win(me, rival);
  await win(me, rival);
  await voidMatch(voided);
  const page = await visit(t, node, `/player/${me.name}`, { account: me, device: SMALL_PHONE });
  await sees(page, "One of your matches was voided. Elo −20, trophies −30.");
  const rows = await page.locator(".history li").allTextContents();
  assert.match(rows[0], /^Won/);
  assert.match(rows[1], /^–.*Voided.*Not counted/);
  const { rating } = await node.api(`players/${me.name}`);
  await page.getByLabel(`Elo went from 1200 to ${rating} over the last ranked match.`).waitFor();
  await inspect(page, "voided-profile");

  await press(page, "See the match");
  await page.waitForURL(`/match/${voided}`);
  await sees(page, "Result voided");
  assert.doesNotMatch(await page.locator(".table").innerText(), /won|lost/i);
  await inspect(page, "voided-match");
  await page.goBack();
  const other = await newTab(page, `/player/${rival.name}`);
  await Promise.all([sees(other, "was voided"), sees(other, /^Voided/), online(other)]);
  await press(page, "Dismiss the message");
  for (const tab of [page, other]) await lacks(tab, "was voided");
  assert.deepEqual((await node.api("session", me)).messages, []);
});

test("a burst of changes costs few reads, updates the open result, and an unknown kind is passed over", async (t) => {
  const wire = refuser();
  const { page, me, rival, id } = await seated(t, node, wire);
  rival.resign();
  await sees(page, "You won");
  const home = await newTab(page, "/");
  await Promise.all([sees(home, "1220 Elo"), online(home)]);
  await page.route("**/api/v1/session", async (route) => {
    const json = await (await route.fetch()).json();
    await route.fulfill({ json: { ...json, messages: [{ id: 0, at: 0, kind: "knighted" }, ...json.messages] } });
  });
  const reads = requestsTo(page, "/api/v1/session");
  await voidMatch(id);
  for (let count = 0; count < 30; count++) wire.tell({ type: "account_changed" });
  await sees(page, "Result voided");
  await sees(home, "1200 Elo");
  await sees(page, "was voided");
  assert.equal(await page.locator(".banner p").count(), 1);
  assert.ok(reads.length <= 3, `${reads.length} reads`);

  await home.close();
  const second = await win(rival, await connect(node, me));
  await sees(page, "You lost");
  await press(page, "Barricade home");
  await sees(page, "Race across");
  await voidMatch(second);
  await sees(page, "2 of your matches were voided. Elo ±0, trophies −30. See match 1, match 2.");
  await press(page, "match 2");
  await sees(page, "Result voided");
});

test("a new name replaces the old in a live match and in every tab, and sign-in gives it", async (t) => {
  const [me, rival] = await pair(await member(node, "rude"), await member(node, "rude"));
  const wire = refuser();
  const page = await visit(t, node, `/match/${me.match.match}`, { account: me, expected: NETWORK_ERRORS, ...wire });
  await myTurn(page);
  const profile = await newTab(page, `/player/${me.name}`);
  await Promise.all([sees(profile, "No finished matches"), online(profile), online(page)]);
  await page.keyboard.type("e");
  await rename(rival, "gentle");
  await rename(me, "kind");
  await sees(profile, "Sign in as kind from now on. Reason: It was <i>rude</i>.");
  await profile.waitForURL("/player/kind");
  await sees(page, "has changed your name");
  await page.keyboard.type("2\n");
  await sees(page, "Waiting for gentle");
  assert.doesNotMatch(
    await page.locator("#header, main").evaluateAll((all) => all.map((e) => e.innerHTML).join()),
    /rude\d/,
  );

  await node.admin("players/gentle/ban", { reason: "Cheating." });
  // A new connection brings a new state.
  wire.drop();
  await sees(page, "Waiting for Unnamed player");
  assert.doesNotMatch(await page.locator("main").innerHTML(), /gentle/);
  await profile.goto("/player/gentle");
  await sees(profile, "No such player");

  await page.context().clearCookies();
  await profile.goto("/sign-in");
  await enterCredentials(profile, me.name);
  await sees(profile, "A moderator has renamed this account to kind.");
});

test("a player who is banned in a match is told why and for how long in every tab, also after a reload", async (t) => {
  const [me] = await pair(await member(node, "ada"), await member(node, "bob"));
  const options = { account: me, device: SMALL_PHONE, expected: NETWORK_ERRORS };
  const page = await visit(t, node, `/match/${me.match.match}`, options);
  await myTurn(page);
  const other = await newTab(page, "/ladder");
  await Promise.all([page, other].map(online));
  await node.admin(`players/${me.name}/ban`, { reason: "Engine use", days: 7 });
  for (const tab of [page, other]) await sees(tab, /Your account is banned for 7 days, until .*Reason: Engine use\./);
  await sees(page, "A ban has signed you out.");
  await page.reload();
  await sees(page, "Your account is banned");

  await enterCredentials(page, me.name);
  await sees(page, /This account is banned for another .*Reason: Engine use/);
  assert.ok(await page.locator("form button").isEnabled());
  await inspect(page, "banned");
  await node.admin(`players/${me.name}/unban`, {});
  await page.getByLabel("Password").press("Enter");
  for (const tab of [page, other]) await lacks(tab, "Your account is banned");
});

test("a player who was banned while away is told on their return", async (t) => {
  const account = await newAccount(node, "ada");
  await node.admin(`players/${account.name}/ban`, { reason: LONGEST });
  const page = await visit(t, node, "/", { account, device: SMALL_PHONE });
  await sees(page, `Your account is banned permanently. Reason: ${LONGEST}`);
  await inspect(page, "banned-for-good");
  await press(page, "Dismiss the ban's notice");
  await lacks(page, "Your account is banned");
});

test("a match shows how long each action took once it has ended, where that is known", async (t) => {
  const { page, me, rival, id } = await seated(t, node, { device: SMALL_PHONE });
  const mine = await connect(node, me);
  const game = ["e2", "e8", "e3", "e7h"];
  for (const [ply, action] of game.entries()) await [mine, rival][ply % 2].act(action);
  await listed(page, game);
  assert.equal(await page.locator("[data-took]").count(), 0);
  rival.resign();
  await page.getByRole("button", { name: /^e7h, [\d.]+ seconds$/ }).waitFor();

  const stored = await node.api(`matches/${id}`);
  const shown = () =>
    page
      .locator(".action-list button")
      .evaluateAll((all) => all.map((each) => [getComputedStyle(each, "::after").content, each.ariaLabel]));
  async function reloadWith(action_ms) {
    await page.route("**/api/v1/matches/*", (route) => route.fulfill({ json: { ...stored, action_ms } }));
    await page.reload();
    await listed(page, game);
  }
  await reloadWith([340, null, 42_400, 61_000]);
  assert.deepEqual(await shown(), [
    ['"0.3s"', "e2, 0.3 seconds"],
    ["none", null],
    ['"42s"', "e3, 42 seconds"],
    ['"1:01"', "e7h, 1 minute 1 second"],
  ]);
  await inspect(page, "times");
  await reloadWith(undefined);
  assert.deepEqual(await shown(), Array(4).fill(["none", null]));
});
