// Every screen, on a desk and on phones, in light and dark, with big text and the widest names: accessible, and fitting.
// With SCREENSHOTS set to a folder, it also saves a picture of each.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import axe from "axe-core";
import { listed, myTurn, pointOf, tap } from "./harness/board.js";
import { answer, DESK, PHONE, press, sees, SMALL_PHONE, visit } from "./harness/browser.js";
import { assertFits, doubleTextSize } from "./harness/layout.js";
import { afterLongTurn, connect, pair, queued } from "./harness/players.js";
import { startNode } from "./harness/processes.js";

const node = await startNode({ settings: { "matchmaking.wave_ms": 20, "limits.messages_per_sec": 1000 } });
const hasty = await startNode({
  settings: { "matchmaking.wave_ms": 20, "match.nudge_after_secs": 1, "match.walk_away_after_secs": 1 },
});
const GAME = "e2 e8 e3 e7 e4 e6 d3h e4h d4 c4h f6h b4v d6h f6".split(" ");

async function playOut(peers) {
  for (const [ply, action] of GAME.entries()) await peers[ply % 2].act(action);
}

let arrivals = 0;
/** Has a name of the greatest length, in the widest letters. */
async function arrive(rating = 1200, site = node) {
  const name = (arrivals++).toString(2).replaceAll("0", "W").replaceAll("1", "M").padStart(20, "W");
  const { token } = await site.admin("players", { name, rating });
  return connect(site, { token, name });
}
const [me, rival] = [await arrive(), await arrive()];
for (const loser of [rival, rival, me, rival]) {
  const peers = await pair(me, rival);
  await playOut(peers);
  loser.resign();
  await Promise.all([me, rival].map((peer) => peer.next("ended")));
}
const replayed = me.match.match;
const watched = await pair(await arrive(), await arrive());
await playOut(watched);

async function assertAccessible(page, screen) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
  const findings = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
  assert.deepEqual(findings, [], screen);
}

function inspector(page, device, theme, isAudited) {
  return async (screen) => {
    if (isAudited) await assertAccessible(page, screen);
    await assertFits(page, screen);
    if (!process.env.SCREENSHOTS) return;
    for (const colorScheme of [theme === "dark" ? "light" : "dark", theme]) {
      await page.emulateMedia({ colorScheme });
      await page.locator(`html[data-theme=${colorScheme}]`).waitFor();
      await page.screenshot({ path: join(process.env.SCREENSHOTS, `${device}-${screen}-${colorScheme}.png`) });
    }
  };
}

/** Follows a link as the page would, which saves loading axe again. */
async function open(page, href, words) {
  await page.evaluate((href) => {
    const link = document.body.appendChild(Object.assign(document.createElement("a"), { href }));
    link.click();
    link.remove();
  }, href);
  await page.locator("main:not([aria-busy])").waitFor();
  await sees(page, words);
}

// Contrast depends on the theme, and each audited device has a different one.
for (const { name, device, colorScheme = "light", isAudited, hasBigText } of [
  { name: "desk", device: DESK, isAudited: true },
  { name: "phone", device: PHONE, colorScheme: "dark", isAudited: true },
  { name: "small phone", device: SMALL_PHONE },
  { name: "phone with big text", device: PHONE, hasBigText: true },
  { name: "desk with big text", device: DESK, hasBigText: true },
]) {
  async function begin(t, account, site = node) {
    async function prepare(page) {
      if (hasBigText) await doubleTextSize(page);
      if (account) await page.clock.install();
    }
    const page = await visit(t, site, "/", { account, device, colorScheme, prepare });
    const textSize = await page.evaluate(() => getComputedStyle(document.documentElement).fontSize);
    assert.equal(textSize, hasBigText ? "32px" : "16px");
    const rows = await page.locator("#header nav a").evaluateAll((links) => links.map((link) => link.offsetTop));
    if (!hasBigText) assert.equal(new Set(rows).size, 1, "the header's links are in one row");
    return { page, inspect: inspector(page, name.replaceAll(" ", "-"), colorScheme, isAudited) };
  }

  test(`a visitor's screens are sound on a ${name}`, async (t) => {
    const { page, inspect } = await begin(t);
    const host = await arrive();
    host.send({ type: "invite" });
    const { invite } = await host.next("invited");
    for (const [screen, path, words] of [
      ["home", "/", "Playing now"],
      ["sign-in", "/sign-in", "Welcome"],
      ["sign-up", "/sign-up", "Join the race"],
      ["recover", "/recover", "Recover your account"],
      ["guest-friend", "/friend", "Invite as a guest"],
      ["invitation", `/invite/${invite}`, "invites you"],
      ["watching", `/match/${watched[0].match.match}`, "Ranked match"],
      ["replay", `/match/${replayed}`, "By resignation"],
      ["rules", "/learn", "How to play"],
      ["strategy", "/learn/strategy", "How to win"],
      ["openings", "/learn/openings", "Named openings"],
      ["questions", "/learn/questions", "Is it free?"],
      ["paste", "/review", "Game record"],
      ["review", `/review/game#${GAME}`, "% to win"],
      ["not-found", "/nowhere", "No such page"],
      ["practice-setup", "/practice", "Your side"],
      ["play-on", `/practice#${GAME}`, "From this position"],
    ]) {
      await open(page, path, words);
      await inspect(screen);
    }
    await press(page, "Play on");
    await press(page, "Routes");
    await press(page, "Hint");
    await sees(page, "try");
    await inspect("practice");
    await page.keyboard.press("?");
    await inspect("keys");
  });

  test(`a player's screens are sound on a ${name}`, async (t) => {
    const { page, inspect } = await begin(t, me);
    for (const [screen, path, words] of [
      ["own-home", "/", "Elo"],
      ["own-replay", `/match/${replayed}`, "By resignation"],
      ["own-review", `/review/${replayed}`, "% to win"],
      ["ladder", "/ladder", "You are #"],
      ["profile", `/player/${me.name}`, "Matches"],
      ["account", "/account", "Delete the account"],
      ["friend", "/friend", "It works once"],
      ["invitation-open", "/search", "Your invitation is open"],
    ]) {
      await open(page, path, words);
      await inspect(screen);
    }
    await press(page, "Withdraw it and search");
    await sees(page, "Opponents rated");
    await inspect("search");
    await queued(page);
    await page.clock.fastForward(20_000);
    await sees(page, "Practice while you wait");
    await inspect("long-search");
    await open(page, "/practice", "Finding you a match…");
    await inspect("searching-behind");

    const opponent = await arrive((await node.api("me", me)).player.rating);
    const peers = await pair(me, opponent);
    await playOut(peers);
    if (peers[1] === me) await opponent.act("e4");
    await listed(page, peers[1] === me ? [...GAME, "e4"] : GAME);
    await myTurn(page);
    await inspect("match");
    if (device.hasTouch) await tap(page, "d3v");
    else await page.mouse.move(...Object.values(await pointOf(page, "d3v")));
    opponent.leave();
    await sees(page, "Away: forfeits");
    await sees(page, "That would cross");
    await inspect("refusal");
    await press(page, "Resign");
    await inspect("resign");
    const back = await connect(node, opponent);
    await back.next("state");
    back.resign();
    await sees(page, "You won");
    await inspect("result");
    back.send({ type: "rematch", match: back.match.match });
    await sees(page, "offers a friendly rematch");
    await inspect("rematch");
    await open(page, "/learn", "Your opponent offers a rematch.");
    await inspect("rematch-behind");
    await pair(me, back);
    await sees(page, "Ranked match");
    await open(page, "/ladder", "Your match is under way.");
    await inspect("match-behind");
    back.resign();
    await sees(page, "You won against");
    await inspect("result-behind");
  });

  test(`fair play's screens are sound on a ${name}`, async (t) => {
    const [bot, other] = [await arrive(1200, hasty), await arrive(1200, hasty)];
    for (const { token } of [bot, other]) await hasty.api("me/bot", { token, body: {} });
    const { page, inspect } = await begin(t, bot, hasty);
    if ((await pair(bot, other))[0] === other) await other.act("e2");
    await afterLongTurn(other, "nudge");
    await sees(page, "may walk away now");
    await sees(page, "I am here");
    await inspect("still-there");
    await bot.act("a3h");
    await press(page, "Nudge");
    await sees(page, "to answer");
    await inspect("waiting");
    await press(page, "Walk away");
    await answer(page, "Walk away");
    await press(page, "Block");
    await sees(page, "Unblock");
    await inspect("walked-away");
    await press(page, "Report");
    await inspect("report");
    await open(page, `/player/${other.name}`, "Unblock");
    await inspect("bot-profile");
    await open(page, "/account", "Unblock");
    await page.locator(".blocked").scrollIntoViewIfNeeded();
    await inspect("blocked");

    const strikes = { count: 3, last: "stalling", cool_down_ms: 300_000, next_cool_down_ms: 600_000 };
    const json = { ...(await hasty.api("session", bot)), strikes };
    await page.route("**/api/v1/session", (route) => route.fulfill({ json }));
    await page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));
    await open(page, "/", "opens again");
    await inspect("cooling-down");
  });
}

test("the theme follows the system until it is switched, and then stays", async (t) => {
  const page = await visit(t, node, "/", { colorScheme: "dark" });
  await page.locator("html[data-theme=dark]").waitFor();
  await press(page, "Switch between light and dark");
  await page.reload();
  await page.locator("html[data-theme=light]").waitFor();
});

test("pawns glide, unless less motion is asked for", async (t) => {
  const page = await visit(t, node, "/", { reducedMotion: "no-preference" });
  const duration = () =>
    page
      .locator(".hero .pawn")
      .first()
      .evaluate((pawn) => getComputedStyle(pawn).transitionDuration);
  assert.notEqual(await duration(), "0s");
  await page.emulateMedia({ reducedMotion: "reduce" });
  assert.equal(await duration(), "0s");
});
