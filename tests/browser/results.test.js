// A result always reaches its player: on another screen, after an absence, and on a phone.
import assert from "node:assert/strict";
import { test } from "node:test";
import { startBalancer } from "./harness/balancer.js";
import { control, hears, lacks, NETWORK_ERRORS, PHONE, press, sees, SMALL_PHONE, visit } from "./harness/browser.js";
import { connect, newAccount, newMatch, online, seated, win } from "./harness/players.js";
import { startNode } from "./harness/processes.js";

const node = await startNode({ settings: { "matchmaking.wave_ms": 20 } });

test("a match that ends on another screen is announced, and Home and the search have the new Elo", async (t) => {
  const { page, rival, id } = await seated(t, node);
  await press(page, "Barricade home");
  await sees(page, "1200 Elo");
  rival.resign();
  await sees(page, `You won against ${rival.name}, by resignation. Elo 1220 (+20).`);
  await hears(page, `You won against ${rival.name}`);
  await sees(page, "1220 Elo · 30 trophies");

  await press(page, "Find a Match");
  const [low, high] = (await page.getByText("Opponents rated").textContent()).match(/\d+/g).map(Number);
  assert.equal((low + high) / 2, 1220);
  await press(page, "Cancel");
  await press(page, "See it");
  await page.waitForURL(`/match/${id}`);
  await sees(page, "By resignation");
  await lacks(page, "You won against");
});

test("a match that ended while the page was closed is announced at the next visit, and only once", async (t) => {
  const hasty = await startNode({ settings: { "match.abandon_secs": 1 } });
  const [me, rival] = await newMatch(hasty);
  me.leave();
  await rival.next("ended");
  const page = await visit(t, hasty, "/learn", { account: me, device: SMALL_PHONE });
  await sees(page, `You lost against ${rival.name}, by abandonment. Elo 1180 (−20).`);
  await press(page, "Dismiss");
  await lacks(page, "You lost");

  const asked = [];
  page.on("request", (request) => asked.push(request.url()));
  await page.goto("/");
  await online(page);
  assert.equal(asked.filter((url) => url.includes("/api/v1/matches/")).length, 0);
  await lacks(page, "You lost");
});

test("a match that ended while the tab was cut off is announced when it reconnects", async (t) => {
  const balancer = await startBalancer(node);
  const { page, rival } = await seated(t, node, { site: balancer, expected: NETWORK_ERRORS });
  await press(page, "Barricade home");
  await sees(page, "Return to your match");
  balancer.cut();
  rival.resign();
  await rival.next("ended");
  balancer.reset();
  await sees(page, `You won against ${rival.name}`);
  await sees(page, "1220 Elo");
});

test("a result that its own screen has shown is not announced again, and is in the tab's title", async (t) => {
  const { page, rival } = await seated(t, node);
  rival.resign();
  await sees(page, "You won");
  assert.match(await page.title(), /^You won/);
  await press(page, "Barricade home");
  await sees(page, "1220 Elo");
  assert.equal(await page.locator(".strip").count(), 0);
});

test("on a phone, a reopened match shows its result without scrolling, and only the last offers a rematch", async (t) => {
  const join = async (name) => connect(node, await newAccount(node, name));
  const [me, rival] = [await join("ada"), await join("bob")];
  const [older, last] = [await win(me, rival), await win(rival, me)];
  for (const device of [PHONE, SMALL_PHONE]) {
    const page = await visit(t, node, `/match/${last}`, { account: me, device });
    const { y, height } = await page.getByRole("region", { name: "Result" }).boundingBox();
    assert.ok(y >= 0 && y + height <= device.viewport.height);
    await control(page, "Rematch").waitFor();
    await page.goto(`/match/${older}`);
    await sees(page, "You won");
    assert.equal(await control(page, "Rematch").count(), 0);
  }
});

test("a result is in view on a page that is scrolled down", async (t) => {
  const { page, rival } = await seated(t, node, { device: PHONE });
  await press(page, "Learn");
  await sees(page, "Always leave a way");
  await page.evaluate(() => scrollTo(0, 1500));
  rival.resign();
  await sees(page, "You won against");
  assert.equal((await page.locator(".strip").boundingBox()).y, 0);
});

test("a profile and the ladder take up a result that comes while they are on show", async (t) => {
  for (const [link, words] of [
    [".account-link a", "1–0"],
    ["#header a[href='/ladder']", "with 1220 Elo"],
  ]) {
    const { page, rival } = await seated(t, node);
    await page.locator(link).click();
    await page.locator("main:not([aria-busy]) .page").waitFor();
    rival.resign();
    await page.locator("main").getByText(words).first().waitFor();
  }
});

test("a result that comes while the page is recovering its files outlasts the reload", async (t) => {
  const { page, rival } = await seated(t, node, { expected: NETWORK_ERRORS });
  await page.route("**/screens/ladder.js", (route) => route.abort());
  await press(page, "Ladder");
  await sees(page, "This page did not load");
  rival.resign();
  await sees(page, "You won against");
  await page.unrouteAll();
  await sees(page, "You are #");
  await sees(page, "You won against");
});
