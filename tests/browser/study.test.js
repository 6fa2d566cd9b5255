// Practice and review, which both run in the browser.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { click, listed, myTurn, pawnAt, pointOf, type } from "./harness/board.js";
import { control, NETWORK_ERRORS, press, sees, visit } from "./harness/browser.js";
import { ROOT, startNode } from "./harness/processes.js";

const node = await startNode();
const played = (page) => page.locator(".action-list button").allTextContents();

test("the WebAssembly rules agree with every position of the reference games", async (t) => {
  const games = readFileSync(join(ROOT, "engine/tests/data/games.jsonl"), "utf8").trim().split("\n").map(JSON.parse);
  assert.equal(games.length, 80);
  const page = await visit(t, node, "/");
  const found = await page.evaluate(
    async (games) => {
      const { loadEngine } = await import(
        new URL("engine/engine.js", document.querySelector("script[type=module]").src)
      );
      const engine = await loadEngine();
      return games.map((moves) => moves.map((_, ply) => engine.position(moves.slice(0, ply)).legal.join(" ")));
    },
    games.map(({ moves }) => moves),
  );

  const barricades = Array.from(
    { length: 128 },
    (_, bit) => `${"abcdefgh"[bit % 8]}${((bit >> 3) % 8) + 1}${"hv"[bit >> 6]}`,
  );
  const addresses = ({ pawn, walls }) => {
    const bits = BigInt(`0x${walls}`);
    return [...pawn, ...barricades.filter((_, bit) => (bits >> BigInt(bit)) & 1n)].sort().join(" ");
  };
  games.forEach(({ legal }, index) => assert.deepEqual(found[index], legal.map(addresses), `game ${index + 1}`));
});

test("a whole practice game is played, reloaded and reviewed with the server stopped", async (t) => {
  const doomed = await startNode();
  const page = await visit(t, doomed, "/", { serviceWorkers: "allow", expected: NETWORK_ERRORS });
  await page.waitForFunction(() => navigator.serviceWorker.controller);
  await doomed.kill();
  await page.goto("/practice");
  await press(page, "Start");

  for (let turn = 0; ; turn++) {
    await page.locator(".status.mine, .result").first().waitFor();
    if (await page.locator(".result").count()) break;
    if (turn === 3) {
      const before = await played(page);
      await page.reload();
      await listed(page, before);
    }
    await press(page, "Hint");
    const hint = (await page.locator(".status", { hasText: "try" }).textContent()).split(" ").at(-1);
    await type(page, hint);
  }
  await sees(page, "reached the goal");
  assert.equal(page.workers().length, 1, "the bot thinks in a Worker");
  const actions = await played(page);
  await page.getByRole("region", { name: "Result" }).getByRole("link", { name: "Review" }).click();
  await sees(page, "Who is winning");
  await listed(page, actions);
  await press(page, "Learn");
  await sees(page, "Jump to the side");
});

test("practice takes a level and a side, undoes a whole turn, and shows both routes", async (t) => {
  const page = await visit(t, node, "/practice");
  await page.getByLabel("2", { exact: true }).check();
  await page.getByLabel("Second").check();
  await press(page, "Start");
  await sees(page, "Casual bot");
  await myTurn(page);
  await page.locator(".player.bottom.seat-1").waitFor();
  const opening = await played(page);
  assert.equal(opening.length, 1);
  await click(page, "a1v");
  await page.locator(".action-list button").nth(2).waitFor();
  await press(page, "Undo");
  await listed(page, opening);
  await press(page, "Routes");
  await page.locator(".route.seat-1").waitFor({ state: "attached" });
  await sees(page, /\d+ steps to go/);
});

test("two people play at one screen, and the board names their opening", async (t) => {
  const page = await visit(t, node, "/practice");
  await page.getByLabel("Two at one screen").check();
  await press(page, "Start");
  for (const action of ["f6h", "h6h", "c6h", "a6h"]) await type(page, action);
  await sees(page, "Reed, countered");
  await press(page, "Undo");
  await sees(page, "Red to move");
  await listed(page, ["f6h", "h6h", "c6h"]);
});

test("a click counts even when the board is redrawn under the pressed button", async (t) => {
  const page = await visit(t, node, "/practice");
  await press(page, "Start");
  await myTurn(page);
  const { x, y } = await pointOf(page, "e2");
  await page.mouse.move(x, y);
  await page.locator(".ghost").waitFor();
  await page.mouse.down();
  await control(page, "Routes").dispatchEvent("click");
  await page.locator(".route.seat-0").waitFor({ state: "attached" });
  await page.mouse.up();
  await pawnAt(page, 0, "e2");
});

test("a damaged saved game leads to a new one", async (t) => {
  const page = await visit(t, node, "/");
  await page.evaluate(() => localStorage.setItem("practice", '{"level":1,"seat":0,"actions":["e7"]}'));
  await page.goto("/practice/game");
  await control(page, "Start").waitFor();
});

test("the paste box reads old styles, and names the action that is wrong", async (t) => {
  const page = await visit(t, node, "/review");
  async function paste(text) {
    await page.getByLabel("Game record").fill(text);
    await page.getByRole("button", { name: "Review" }).click();
  }
  await paste("1. e2 e8 2. <img/src=x>");
  await sees(page, /Action 3 .*<img/);
  await page.getByLabel("Game record").evaluate((box) => {
    box.value = "e2".padEnd(1_100_000);
    box.form.requestSubmit();
  });
  await sees(page, "1 MB");
  await paste("1. e2 e8 2. e5");
  await sees(page, /Action 3 \("e5".*steps one square/);
  await paste("Club night\r\n1.8e 2e 2.7e 3e {level} 3.6e 4e 4.V89cd");
  await listed(page, ["e2", "e8", "e3", "e7", "e4", "e6", "c1v"]);
  await sees(page, "Shiller");
  await page.goBack();
  await paste("e3h");
  await sees(page, /which way round/);
  await page.goto("/review/game#e2,e2");
  await sees(page, "This record cannot be read");
});

test("review finds the blunder and a better action, copies the game, and plays on", async (t) => {
  // Blue is one step from winning, and turns back.
  const actions = "e2 d9 e3 d8 e4 d7 e5 d6 e6 d5 e7 d4 e8 d3 e7 d2 e6 d1".split(" ");
  const page = await visit(t, node, `/review/game#${actions}`, { permissions: ["clipboard-read", "clipboard-write"] });
  await sees(page, "Red reached the goal");
  await page.getByText("Analysing…").waitFor({ state: "detached" });
  await page.getByRole("button", { name: "8. e7, better e9" }).click();
  await sees(page, "Blue played e7. Better was e9.");
  await pawnAt(page, 0, "e8");
  await page.locator(".hint[data-address=e9]").waitFor();
  assert.equal(await page.locator(".chart-line").count(), 3);

  const copied = async (name) => {
    await press(page, name);
    await sees(page, `${name} copied`);
    return page.evaluate(() => navigator.clipboard.readText());
  };
  assert.match(await copied("Record"), /^1\. e2 d9\s2\. e3 d8/);
  assert.equal(await copied("Link"), page.url());
  await press(page, "Play on");
  await page.getByRole("button", { name: "Play on" }).click();
  await click(page, "e9");
  await sees(page, "You won");
});

test("a game of 5,000 actions can be stepped through", async (t) => {
  const page = await visit(t, node, `/review/game#${Array(1250).fill("d1,d9,e1,e9")}`);
  await sees(page, /^2500$/);
  await page.keyboard.press("Home");
  await page.keyboard.press("ArrowRight");
  await pawnAt(page, 0, "d1");
  assert.equal(await page.locator(".action-list [aria-current]").textContent(), "d1");
});
