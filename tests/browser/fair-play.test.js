// Strikes, the limit on one pair, blocks, reports, declared bots and refused names, as the page shows them.
import assert from "node:assert/strict";
import { test } from "node:test";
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
import {
  afterLongTurn,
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
import { startNode } from "./harness/processes.js";
import { refuser } from "./harness/refuser.js";

const QUICK = { "matchmaking.wave_ms": 20 };
const [node, strict] = await Promise.all([
  startNode({ settings: { ...QUICK, "fair_play.ranked_per_pair": 1 } }),
  startNode({ settings: { ...QUICK, "match.walk_away_after_secs": 1 } }),
]);
const blockedBy = async (account) => (await node.api("me/blocks", account)).players.map(({ name }) => name);

async function earnStrike(me, rival) {
  if ((await pair(me, rival))[0] === rival) await rival.act("e2");
  await afterLongTurn(rival, "walk_away");
  await Promise.all([me, rival].map((peer) => peer.next("ended")));
}

test("Home warns at the second strike, and at the third every tab says why the queue is closed, and for how long", async (t) => {
  const [me, rival] = [await member(strict, "ada"), await member(strict, "bob")];
  await earnStrike(me, rival);
  await earnStrike(me, rival);
  const wire = refuser();
  const page = await visit(t, strict, "/", { account: me, device: SMALL_PHONE, ...wire });
  await sees(page, "You have 2 strikes in 24 hours, the last for stalling");
  await sees(page, "One more closes Find a Match to you for 5 minutes.");
  const other = await newTab(page, "/ladder");
  await Promise.all([page, other].map(online));

  await earnStrike(me, rival);
  await sees(page, "walked away");
  await press(page, "Find a Match");
  await press(other, "Barricade home");
  for (const tab of [page, other]) {
    await sees(tab, /Find a Match opens again in (5:00|4:\d\d)/);
    await sees(tab, "You have 3 strikes");
    assert.ok(await control(tab, "Find a Match").isDisabled());
  }
  await page.goBack();
  await sees(page, "walked away");
  await settled(page);
  assert.ok(wire.passed("queue") <= 1);
});

test("a search that is refused for cooling down stops at once, and Find a Match comes back by itself", async (t) => {
  const wire = refuser({ code: "cooling_down", message: "The queue is closed to you.", retry_in_ms: 300_000 });
  async function prepare(page) {
    await page.clock.install();
    await wire.prepare(page);
  }
  const page = await visit(t, node, "/", { account: await newAccount(node, "ada", 2900), prepare });
  await online(page);
  const strikes = { count: 3, last: "abandonment", cool_down_ms: 60_000, next_cool_down_ms: 600_000 };
  await page.route("**/api/v1/session", async (route) =>
    route.fulfill({ json: { ...(await (await route.fetch()).json()), strikes } }),
  );
  wire.refuse("queue");
  await press(page, "Find a Match");
  await sees(page, "the last for abandoning a ranked match");
  await page.unroute("**/api/v1/session");
  await page.clock.fastForward(60_000);
  await sees(page, "One more closes Find a Match to you for 10 minutes.");
  assert.equal(wire.refused("queue"), 1);
  wire.refuse();
  await press(page, "Find a Match");
  await queued(page);
  await press(page, "Cancel");
  await settled(page);
});

test("a match past the limit for one pair says that it is friendly and why, in play and on its result", async (t) => {
  const [me, rival] = [await member(node, "ada"), await member(node, "bob")];
  await win(me, rival);
  await pair(me, rival);
  const page = await visit(t, node, `/match/${me.match.match}`, { account: me });
  const reason = "since you two have played today's limit of ranked matches together";
  await sees(page, `This match is friendly, ${reason}.`);
  await hears(page, reason);
  rival.resign();
  await sees(page, `A friendly match, ${reason}: no rating changed.`);
});

test("a block from the result card moves no button, shows in other tabs, and is undone under Account", async (t) => {
  const { page, me, rival } = await seated(t, node, { device: SMALL_PHONE });
  const profile = await newTab(page, `/player/${rival.name}`);
  await control(profile, "Block").waitFor();
  rival.resign();
  const place = await placeOf(control(page, "Block"));
  const boxes = () => page.locator(".result .button").evaluateAll((all) => all.map((each) => each.offsetLeft));
  const before = await boxes();
  await page.mouse.dblclick(...place);
  await control(page, "Unblock").waitFor();
  assert.deepEqual(await boxes(), before);
  await control(profile, "Unblock").waitFor();
  assert.deepEqual(await blockedBy(me), [rival.name]);

  await page.goto("/account");
  await page.locator(".blocked").getByText(rival.name).waitFor();
  await press(page, "Unblock");
  await control(profile, "Block").waitFor();
  assert.deepEqual(await blockedBy(me), []);
  await page.goto(`/player/${me.name}`);
  await control(page, "Account").waitFor();
  assert.equal(await page.locator(".player-actions").count(), 0);
});

test("an invitation across a block tells the one who made the block, and never the other", async (t) => {
  const join = async (name) => connect(node, await newAccount(node, name));
  const [blocker, blocked] = [await join("ada"), await join("bob")];
  async function invitationOf(peer) {
    peer.send({ type: "invite" });
    return `/invite/${(await peer.next("invited")).invite}`;
  }
  const page = await visit(t, node, `/player/${blocked.name}`, { account: blocker });
  await press(page, "Block");
  await control(page, "Unblock").waitFor();
  await page.goto(await invitationOf(blocked));
  await sees(page, `You have blocked ${blocked.name}`);
  const other = await visit(t, node, await invitationOf(blocker), { account: blocked });
  await sees(other, `${blocker.name} is busy just now`);
  assert.doesNotMatch(await other.locator("body").textContent(), /block/i);
});

test("a report needs a reason, counts characters as the server does, and loses nothing to an error", async (t) => {
  const { page, rival, id } = await seated(t, node, { expected: NETWORK_ERRORS });
  rival.resign();
  await press(page, "Report");
  await answer(page, "Send report");
  await sees(page, "Choose a reason first.");
  await page.getByLabel("Stalling").check();
  const details = page.getByLabel("Details");
  const { maxLength } = (await node.api("openapi.json")).components.schemas.NewReport.properties.text;
  const text = `<b>${"🐌".repeat(maxLength - 3)}`;
  await details.fill(`${text}!`);
  await sees(page, `${maxLength + 1} of ${maxLength}: 1 character too many`);
  await details.fill(text);

  const limited = { code: "rate_limited", message: "You can send 10 reports a day.", retry_in_ms: 18e6 };
  for (const [fail, words] of [
    [(route) => route.abort(), "No answer came"],
    [(route) => route.fulfill({ status: 429, json: limited }), "10 reports a day. Try again in 5 hours."],
  ]) {
    await page.route("**/reports?*", fail, { times: 1 });
    await answer(page, "Send report");
    await sees(page, words);
  }
  await page.keyboard.press("Escape");
  await press(page, "Report");
  assert.equal(await details.inputValue(), text);
  const [request] = await Promise.all([page.waitForRequest("**/reports?as=*"), answer(page, "Send report")]);
  assert.deepEqual(request.postDataJSON(), { player: rival.name, match: id, reason: "stalling", text });
  await sees(page, "Your report is with the moderators.");

  await page.goto(`/player/${rival.name}`);
  await press(page, "Report");
  await page.getByLabel("Cheating").check();
  await answer(page, "Send report");
  await sees(page, "that report is still open");
  await page.goBack();
  await page.getByRole("dialog").waitFor({ state: "detached" });
});

test("a declared bot is labelled wherever its name shows, and its profile says that it is off the ladders", async (t) => {
  const accounts = [await newAccount(node, "robot"), await newAccount(node, "robot")];
  for (const { token } of accounts) await node.api("me/bot", { token, body: {} });
  const [bot, rival] = await pair(await connect(node, accounts[0]), await connect(node, accounts[1]));
  const id = bot.match.match;
  const page = await visit(t, node, "/");
  const labelled = (place, { name }) => page.locator(place).getByText(`BOT ${name}`).first().waitFor();
  await labelled(".live-match", bot);
  await page.goto(`/match/${id}`);
  await labelled(".player", bot);
  rival.resign();
  await sees(page, `${bot.name} (bot) won`);
  assert.equal(await page.locator(".player-actions").count(), 0);
  await press(page, "Review");
  await labelled(".table:has(.analysis) .player", rival);
  bot.send({ type: "invite" });
  await page.goto(`/invite/${(await bot.next("invited")).invite}`);
  await sees(page, `${bot.name} (bot) invites you`);

  await page.context().addCookies([{ name: "barricade_token", value: rival.token, url: node.url }]);
  await page.goto(`/player/${bot.name}`);
  await labelled("h1", bot);
  await labelled(".history", rival);
  await labelled("#header", rival);
  await sees(page, "It is off the ladders");
  await lacks(page, "Rank #");
  await press(page, "Block");
  await control(page, "Unblock").waitFor();
  await page.goto("/account");
  await labelled(".blocked", bot);
});

test("a reserved name is refused at the name's field", async (t) => {
  const page = await visit(t, node, "/sign-up", { expected: NETWORK_ERRORS });
  await enterCredentials(page, "Moderator");
  await page.locator(".field:has([name=name][aria-invalid=true]:focus) .error").waitFor();
});
