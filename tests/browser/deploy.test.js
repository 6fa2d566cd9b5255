// A deploy never shows a blank page, though each request may reach a node of another build.
import assert from "node:assert/strict";
import { appendFileSync, cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { startBalancer } from "./harness/balancer.js";
import { buildOf, press, sees, visit } from "./harness/browser.js";
import { afterLongTurn, connect, newMatch } from "./harness/players.js";
import { ROOT, startHaproxy, startNode, startRedis, until } from "./harness/processes.js";

const VISITS = 6;
const expected = /Failed to (load|fetch)|Refused to (apply|execute)/;

const webDir = mkdtempSync(join(tmpdir(), "barricade-web-"));
after(() => rmSync(webDir, { recursive: true }));
cpSync(join(ROOT, "web"), webDir, { recursive: true });
appendFileSync(join(webDir, "main.js"), "// The next release.\n");

const redis = await startRedis();
const [node, next] = [await startNode({ redis }), await startNode({ redis, webDir })];

/** Waits, through any reloads, until Home is drawn with its styles. */
const showsHome = (page) =>
  page.waitForFunction(
    () =>
      document.querySelector(".hero .board") &&
      [...document.querySelectorAll("link[rel=stylesheet]")].every(({ sheet }) => sheet?.cssRules.length),
  );

test("behind the supplied HAProxy, two builds serve each other's files, so no visit or reload has a failure", async (t) => {
  const proxy = await startHaproxy([node, next]);
  const builds = new Set();
  for (let count = 0; count < VISITS || builds.size < 2; count++) {
    assert.ok(count < 40, "both nodes give their page");
    const page = await visit(t, proxy, "/");
    await showsHome(page);
    builds.add(await buildOf(page));
    await page.reload();
    await press(page, "Learn");
    await sees(page, "How to play");
    await page.close();
  }
});

test("beside a node of the first release, which serves only its own files, every visit and reload ends on Home", async (t) => {
  const release = process.env.BARRICADE_FIRST_RELEASE;
  assert.ok(release, "Set BARRICADE_FIRST_RELEASE to what scripts/build-release prints, as scripts/test does.");
  const shared = await startRedis();
  const old = await startNode({ redis: shared, release });
  const nodes = [old, await startNode({ redis: shared })];
  const oldBuild = (await fetch(old.url)).headers.get("etag").split('"')[1];
  const oldFile = `${nodes[1].url}/static/${oldBuild}/icon.svg`;
  await until("the nodes to meet", async () => (await fetch(oldFile, { redirect: "manual" })).status === 307);
  const proxy = await startHaproxy(nodes);
  for (let count = 0; count < VISITS; count++) {
    const page = await visit(t, proxy, "/", { expected });
    await showsHome(page);
    await page.evaluate(() => {
      document.querySelector(".hero").remove();
      setTimeout(() => location.reload());
    });
    await showsHome(page);
    await page.close();
  }
});

test("a tab of the first release that outlasts the upgrade shows a nudge as a countdown to move", async (t) => {
  const shared = await startRedis();
  const old = await startNode({ redis: shared, release: process.env.BARRICADE_FIRST_RELEASE });
  const [balancer, [mover, waiter]] = [await startBalancer(old), await newMatch(old)];
  const page = await visit(t, balancer, `/match/${mover.match.match}`, { account: mover, expected: /./ });
  await sees(page, "Your turn");
  const upgraded = await startNode({ redis: shared, settings: { "match.nudge_after_secs": 1 } });
  balancer.point(upgraded);
  const rival = await connect(upgraded, waiter);
  await rival.next("state");
  await old.drain();
  // It is refused until the new node has seen the old one go.
  await until("a nudge", async () => {
    await afterLongTurn(rival, "nudge");
    return rival.match.waiting.forfeit_in_ms !== null;
  });
  await sees(page, "Must move within");
});

test("a page whose script, style or engine failed says so, and recovers by itself", async (t) => {
  for (const [file, path] of [
    ["main.js", "/"],
    ["online/session.js", "/"],
    ["screens/home.js", "/"],
    ["engine/rules.wasm", "/learn"],
    ["styles/base.css", "/"],
  ]) {
    let failures = 0;
    let isMissing = true;
    const prepare = (page) =>
      page.route(`**/${file}`, (route) =>
        isMissing && ++failures ? route.fulfill({ status: 404 }) : route.continue(),
      );
    const page = await visit(t, node, path, { prepare, expected });
    if (!file.endsWith(".css")) await sees(page, "This page keeps trying");
    await until("another try", () => failures > 1);
    isMissing = false;
    await (path === "/" ? showsHome(page) : sees(page, "How to play"));
    await page.close();
  }
});

test("a screen whose code cannot be fetched offline loads when the network returns, and not after it was left", async (t) => {
  const balancer = await startBalancer(node);
  const page = await visit(t, balancer, "/", { expected });
  await showsHome(page);
  await page.evaluate(() => (window.isFirstLoad = true));
  balancer.cut();
  await press(page, "Ladder");
  await sees(page, "This page keeps trying");
  await press(page, "Barricade home");
  balancer.reset();
  await sees(page, "in a match");
  assert.ok(await page.evaluate(() => window.isFirstLoad));

  // In a new profile, since the first one's retries may have got every file into its cache.
  const fresh = await visit(t, balancer, "/", { expected });
  await showsHome(fresh);
  balancer.cut();
  await press(fresh, "Learn");
  await sees(fresh, "This page keeps trying");
  balancer.reset();
  await sees(fresh, "How to play");
});

test("an open tab goes on with its own build while any node can serve it, and otherwise loads the new one", async (t) => {
  const stranger = await startNode({ webDir });
  for (const [target, serviceWorkers, keepsBuild] of [
    [next, undefined, true],
    [stranger, "allow", true],
    [stranger, undefined, false],
  ]) {
    const balancer = await startBalancer(node);
    const page = await visit(t, balancer, "/", { serviceWorkers, expected });
    await showsHome(page);
    if (serviceWorkers) await page.waitForFunction(() => navigator.serviceWorker.controller);
    const old = await buildOf(page);
    balancer.point(target);
    balancer.reset();
    await press(page, "Learn");
    await sees(page, "How to play");
    if (keepsBuild) {
      assert.equal(await buildOf(page), old);
      await page.reload();
      await sees(page, "How to play");
    }
    assert.notEqual(await buildOf(page), old);
    const urls = await page.evaluate(() => performance.getEntriesByType("resource").map(({ name }) => name));
    assert.deepEqual(
      urls.filter((url) => url.includes(old)),
      [],
      "it never mixes two builds",
    );
  }
});

test("a page loaded while the proxy has no node comes back by itself", async (t) => {
  const lone = await startNode();
  const balancer = await startBalancer(lone);
  balancer.cut();
  const proxy = await startHaproxy([0, 1].map(() => ({ url: balancer.url, ops: lone.ops })));
  await until("the proxy's refusal", async () => (await fetch(proxy.url)).status >= 500);
  const page = await visit(t, proxy, "/", { expected });
  assert.equal(await page.locator("#header").count(), 0, "the page is the proxy's");
  balancer.reset();
  await showsHome(page);
});

test("a script that a proxy or an extension added fails without a reload", async (t) => {
  const page = await visit(t, node, "/learn", { expected, prepare: (page) => page.clock.install() });
  await sees(page, "How to play");
  const asked = [];
  await page.evaluate(async () => {
    const script = Object.assign(document.createElement("script"), { src: "/cdn-cgi/beacon.js" });
    await new Promise((resolve) => document.body.append(Object.assign(script, { onerror: resolve })));
  });
  page.on("request", (request) => asked.push(request.url()));
  await page.clock.runFor(10_000);
  await page.evaluate(() => fetch("/api/v1/lobby"));
  assert.deepEqual(
    asked.filter((url) => url.endsWith("/main.js")),
    [],
  );
});
