// How the page reaches a browser: its weight, its policy, and what it asks of the browser.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { test } from "node:test";
import ts from "typescript";
import { answer, buildOf, NETWORK_ERRORS, press, sees, visit } from "./harness/browser.js";
import { connect, newAccount, newMatch, online, queued, seated } from "./harness/players.js";
import { ROOT, startNode } from "./harness/processes.js";

const node = await startNode();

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

test("everything, which the offline copy fetches in the background, is at most 240 KB", async (t) => {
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
  assert.ok(bytes <= 240_000, `${bytes} bytes`);
});

test("a script is served with all of its code, each part on its own line, and without its opening comment", async (t) => {
  const build = await buildOf(await visit(t, node, "/"));
  const tokensOf = (part) =>
    ts.isToken(part)
      ? [[part.getText(), part.getSourceFile().getLineAndCharacterOfPosition(part.getStart()).line]]
      : part.getChildren().flatMap((child) => (ts.isJSDoc(child) ? [] : tokensOf(child)));
  const codeOf = (text) => ts.createSourceFile("a.js", text, ts.ScriptTarget.Latest, true).statements.flatMap(tokensOf);
  const scripts = readdirSync(join(ROOT, "web"), { recursive: true }).filter(
    (name) => name.endsWith(".js") && !name.startsWith("console/"),
  );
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

test("a screen that needs the server says so when it is away", async (t) => {
  const doomed = await startNode();
  const page = await visit(t, doomed, "/ladder", { expected: NETWORK_ERRORS });
  await sees(page, "First place is free");
  await doomed.kill();
  await press(page, "Trophies");
  await sees(page, "The server cannot be reached");
});

test("a browser that is too old is told so, and neither queues nor opens a socket", async (t) => {
  for (const age of [() => (CSS.supports = () => false), () => delete window.WebAssembly]) {
    const asked = [];
    async function prepare(page) {
      await page.addInitScript(age);
      page.on("request", (request) => asked.push(request.url()));
    }
    const page = await visit(t, node, "/search", { account: await newAccount(node, "ada"), prepare });
    await sees(page, "This browser is too old");
    await sees(page, "Safari or iOS 16.4");
    assert.ok(asked.some((url) => url.endsWith("/main.js")));
    assert.deepEqual(
      asked.filter((url) => url.includes("/api/")),
      [],
    );
  }
});

test("resigning works without `AbortSignal.any`, as in Safari before 17.4", async (t) => {
  const { page } = await seated(t, node, { prepare: (page) => page.addInitScript(() => delete AbortSignal.any) });
  await press(page, "Resign");
  await answer(page, "Resign");
  await sees(page, "You lost");
});

test("a match that is found sounds through audio that was started in a gesture, as Safari demands", async (t) => {
  function actLikeSafari() {
    const started = new WeakSet();
    const start = (audio) => /^(click|touchend|keydown)$/.test(window.event?.type) && started.add(audio);
    window.AudioContext = class extends AudioContext {
      constructor() {
        super();
        start(this);
      }
    };
    OscillatorNode.prototype.stop = () => {};
    OscillatorNode.prototype.start = function () {
      window.heard ??= started.has(this.context);
    };
  }
  const account = await newAccount(node, "ada");
  const page = await visit(t, node, "/", { account, prepare: (page) => page.addInitScript(actLikeSafari) });
  await press(page, "Find a Match");
  await queued(page);
  (await connect(node, await newAccount(node, "bob"))).send({ type: "queue" });
  await sees(page, "Ranked match");
  assert.equal(await page.evaluate(() => window.heard), true);
});
