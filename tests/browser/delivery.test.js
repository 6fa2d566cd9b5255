// How the page reaches a browser: its weight, its policy, and a deploy under an open tab.
import assert from "node:assert/strict";
import { appendFileSync, cpSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { get } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { test } from "node:test";
import ts from "typescript";
import { startBalancer } from "./harness/balancer.js";
import { NETWORK_ERRORS, press, sees, visit } from "./harness/browser.js";
import { newAccount, newMatch, online, seated } from "./harness/players.js";
import { ROOT, startNode } from "./harness/processes.js";

const node = await startNode();
const buildOf = (page) => page.evaluate(() => document.querySelector("script[type=module]").src.split("/").at(-2));

/** Gzipped and without HTTP headers, as the browser counted them. */
const fetchedBytes = (page) =>
  page.evaluate(() =>
    [...performance.getEntriesByType("navigation"), ...performance.getEntriesByType("resource")]
      .map(({ encodedBodySize }) => encodedBodySize)
      .reduce((sum, size) => sum + size),
  );

test("Home fetches at most 50 KB, and a match at most 130 KB", async (t) => {
  const home = await visit(t, node, "/", { account: await newAccount(node, "ada") });
  await sees(home, "in a match");
  await online(home);
  const { page: match } = await seated(t, node);
  for (const [name, page, limit] of [
    ["Home", home, 50_000],
    ["A match", match, 130_000],
  ]) {
    const bytes = await fetchedBytes(page);
    t.diagnostic(`${name}: ${bytes} bytes`);
    assert.ok(bytes > limit / 4 && bytes <= limit, `${name}: ${bytes} bytes`);
  }
});

test("everything, which the offline copy fetches in the background, is at most 220 KB", async (t) => {
  const page = await visit(t, node, "/", { serviceWorkers: "allow" });
  await page.waitForFunction(() => navigator.serviceWorker.controller);
  const urls = await page.evaluate(
    async (build) => (await (await caches.open(build)).keys()).map(({ url }) => url),
    await buildOf(page),
  );
  assert.ok(urls.some((url) => url.endsWith(".wasm")));
  let bytes = 0;
  for (const url of [...urls, `${node.url}/sw.js`]) {
    const response = await new Promise((resolve) => get(url, { headers: { "accept-encoding": "gzip" } }, resolve));
    bytes += (await buffer(response)).length;
  }
  t.diagnostic(`${bytes} bytes in ${urls.length + 1} files`);
  assert.ok(bytes <= 220_000, `${bytes} bytes`);
});

test("a script is served with all of its code, each part on its own line, and without its opening comment", async (t) => {
  const build = await buildOf(await visit(t, node, "/"));
  const tokensOf = (part) =>
    ts.isToken(part)
      ? [[part.getText(), part.getSourceFile().getLineAndCharacterOfPosition(part.getStart()).line]]
      : part.getChildren().flatMap((child) => (ts.isJSDoc(child) ? [] : tokensOf(child)));
  const codeOf = (text) => ts.createSourceFile("a.js", text, ts.ScriptTarget.Latest, true).statements.flatMap(tokensOf);
  const scripts = readdirSync(join(ROOT, "web"), { recursive: true }).filter((name) => name.endsWith(".js"));
  assert.ok(scripts.includes("main.js"));
  // The server fills in these two, which the tests of offline use and of deploys run.
  for (const name of scripts.filter((name) => name !== "sw.js" && name !== "boot.js")) {
    const served = await (await fetch(`${node.url}/static/${build}/${name}`)).text();
    assert.deepEqual(codeOf(served), codeOf(readFileSync(join(ROOT, "web", name), "utf8")), name);
    assert.doesNotMatch(served, /^\/[/*]/, name);
  }
});

test("inline script cannot run, and a name that is markup stays text", async (t) => {
  const [{ match }] = await newMatch(node);
  const name = "<img src=x>";
  // The server refuses such a name, so it is put into the answer on its way.
  const players = match.players.map((player) => ({ ...player, name }));
  const result = { winner: 0, reason: "goal", rating_change: [1, -1], trophy_change: [0, 0], uncounted: null };
  const prepare = (page) =>
    page.route("**/api/v1/matches/*", (route) => route.fulfill({ json: { ...match, players, result } }));
  const page = await visit(t, node, `/match/${match.match}`, { prepare, expected: /Content Security Policy/ });
  await sees(page, `${name} won`);
  assert.equal(await page.locator("main img").count(), 0);
  const ran = await page.evaluate(() => {
    document.head.append(Object.assign(document.createElement("script"), { textContent: "window.ran = true" }));
    return window.ran;
  });
  assert.equal(ran, undefined);
});

test("a tab that is open during a deploy goes on, and never mixes two builds", async (t) => {
  const webDir = mkdtempSync(join(tmpdir(), "barricade-web-"));
  t.after(() => rmSync(webDir, { recursive: true }));
  cpSync(join(ROOT, "web"), webDir, { recursive: true });
  appendFileSync(join(webDir, "main.js"), "// The next release.\n");
  const next = await startNode({ webDir });

  for (const serviceWorkers of [undefined, "allow"]) {
    const balancer = await startBalancer(node);
    const page = await visit(t, balancer, "/", {
      serviceWorkers,
      expected: /Failed to (load resource|fetch dynamically)/,
    });
    await sees(page, "Find a Match");
    if (serviceWorkers) await page.waitForFunction(() => navigator.serviceWorker.controller);
    const old = await buildOf(page);
    balancer.point(next);
    balancer.reset();
    await press(page, "Learn");
    await sees(page, "How to play");
    // With its own copy the tab finishes on the old build; without one it loads the new.
    if (serviceWorkers) {
      assert.equal(await buildOf(page), old);
      await page.reload();
      await sees(page, "How to play");
    }
    assert.notEqual(await buildOf(page), old);
    const urls = await page.evaluate(() => performance.getEntriesByType("resource").map(({ name }) => name));
    assert.deepEqual(
      urls.filter((url) => url.includes(old)),
      [],
    );
  }
});

test("a screen that needs the server says so when it is away", async (t) => {
  const doomed = await startNode();
  const page = await visit(t, doomed, "/ladder", { expected: NETWORK_ERRORS });
  await sees(page, "First place is free");
  await doomed.kill();
  await press(page, "Trophies");
  await sees(page, "The server cannot be reached");
});
