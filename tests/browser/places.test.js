// Nothing that the player made is lost: a practice game, a place in a review, typed text, a scroll position.
import assert from "node:assert/strict";
import { test } from "node:test";
import { click, listed, myTurn, pawnAt, type } from "./harness/board.js";
import { answer, control, newTab, PHONE, placeOf, press, sees, visit } from "./harness/browser.js";
import { connect, enterCredentials, newAccount, newMatch, PASSWORD, signUp, win } from "./harness/players.js";
import { startNode, until } from "./harness/processes.js";

const node = await startNode({ settings: { "matchmaking.wave_ms": 20, "limits.messages_per_sec": 1000 } });
const GAME = "e2 e8 e3 e7 e4 e6".split(" ");
const permissions = ["clipboard-read", "clipboard-write"];
const currentAction = (page) => page.locator(".action-list [aria-current]").textContent();

async function copiedLink(page) {
  await press(page, "Link");
  await sees(page, "Link copied");
  return page.evaluate(() => navigator.clipboard.readText());
}

test("Play on asks before it replaces an unfinished game, and Undo stops at its start", async (t) => {
  const page = await visit(t, node, "/practice");
  await page.getByLabel("Two at one screen").check();
  await press(page, "Start");
  await type(page, "a1h");
  const playOn = async () => {
    await page.goto(`/practice#${GAME}`);
    await press(page, "Play on");
    await sees(page, "Your unfinished game would be lost: two people, 1 action in.");
  };
  await playOn();
  await answer(page, "Keep it");
  await page.goto("/practice/game");
  await listed(page, ["a1h"]);

  await playOn();
  await answer(page, "Replace it");
  await listed(page, GAME);
  await click(page, "d4");
  await page
    .locator(".action-list button")
    .nth(GAME.length + 1)
    .waitFor();
  await page.reload();
  await press(page, "Undo");
  await listed(page, GAME);
  await control(page, "Undo").click({ force: true });
  await listed(page, GAME);
});

test("Play on keeps the learner on their side, though the other is to move", async (t) => {
  const page = await visit(t, node, "/learn/strategy");
  const card = page.locator(".lesson").first();
  await click(page, await card.locator(".target").first().getAttribute("data-address"), card);
  await card.getByRole("link", { name: "Play on against the bot" }).click();
  await sees(page, "with red to move");
  await press(page, "Play on");
  await page.locator(".player.bottom.seat-0").getByText("You").waitFor();
});

test("a practice review knows whose side was whose, and plays on with the same", async (t) => {
  const page = await visit(t, node, "/practice");
  await page.getByLabel("2", { exact: true }).check();
  await page.getByLabel("Second").check();
  await press(page, "Start");
  await myTurn(page);
  await press(page, "Review");
  await press(page, "My last practice game");
  await page.locator(".player.bottom.seat-1").getByText("You").waitFor();
  await page.locator(".player.top").getByText("Casual bot").waitFor();
  await press(page, "First position");
  await press(page, "Play on");
  assert.ok(await page.getByLabel("Second").isChecked());
});

test("Play again keeps two at one screen, and a side drawn by lot", async (t) => {
  const page = await visit(t, node, "/practice?level=0#e2,d9,e3,d8,e4,d7,e5,d6,e6,d5,e7,d4,e8,d3");
  await press(page, "Play on");
  await type(page, "e9");
  await sees(page, "Blue won");
  await press(page, "Play again");
  assert.ok(await page.getByLabel("Two at one screen").isChecked());
  await page.getByLabel("The bot").check();
  await page.getByLabel("By lot").check();
  await press(page, "Start");
  await press(page, "New game");
  assert.ok(await page.getByLabel("By lot").isChecked());
});

test("a position always gets the same hint", async (t) => {
  const page = await visit(t, node, "/practice");
  await press(page, "Start");
  const hints = new Set();
  for (let count = 0; count < 6; count++) {
    await press(page, "Hint");
    hints.add(await page.locator(".status", { hasText: "try" }).textContent());
    await page.reload();
  }
  assert.equal(hints.size, 1, String([...hints]));
});

test("Back and a reload return to the place in a review, and then to the pasted text", async (t) => {
  const page = await visit(t, node, "/review");
  const text = `Club night\n${GAME.join(" ")}`;
  await page.getByLabel("Game record").fill(text);
  await page.getByRole("button", { name: "Review" }).click();
  await page.locator(".action-list").getByText("e3").click();
  await press(page, "Turn the board round");
  await press(page, "Play on");
  await sees(page, "From this position");
  for (const comeBack of [() => page.goBack(), () => page.reload()]) {
    await comeBack();
    await page.locator(".player.bottom.seat-1").waitFor();
    assert.equal(await currentAction(page), "e3");
  }
  await page.goBack();
  assert.equal(await page.getByLabel("Game record").inputValue(), text);
});

test("a review's link and address hold the position, and an online match's link its players too", async (t) => {
  const peers = await newMatch(node);
  for (const [ply, action] of GAME.entries()) await peers[ply % 2].act(action);
  peers[0].resign();
  const { match } = await peers[0].next("ended");
  for (const [path, first] of [
    [`/review/game#${GAME}`, "Blue"],
    [`/review/${match}`, peers[0].name],
  ]) {
    const page = await visit(t, node, path, { permissions });
    await press(page, "Step back");
    await page.waitForURL(/ply=5/);
    await press(page, "Step back");
    const link = await copiedLink(page);
    const tab = await newTab(page, link);
    assert.equal(await currentAction(tab), "e7");
    await tab.goto("/review");
    await tab.getByLabel("Game record").fill(link);
    await tab.getByRole("button", { name: "Review" }).click();
    await tab.locator(".player.seat-0").getByText(first).waitFor();
    assert.equal(await currentAction(tab), "e7");

    await tab.goto("/review");
    await tab.getByLabel("Game record").fill(link.replace(node.url, "https://another.example"));
    await tab.getByRole("button", { name: "Review" }).click();
    await listed(tab, GAME);
  }
});

test("signing in keeps the typed name, and returns to the page, with its query and its game", async (t) => {
  await signUp(node, "returner");
  const page = await visit(t, node, `/review/game?ply=3#${GAME}`);
  await pawnAt(page, 0, "e3");
  await press(page, "Sign in");
  await page.getByLabel("Name").fill("returner");
  for (const [tab, words] of [
    ["I am new", "Join the race"],
    ["I have an account", "Welcome"],
  ]) {
    await press(page, tab);
    await sees(page, words);
    assert.equal(await page.getByLabel("Name").inputValue(), "returner");
  }
  await page.getByLabel("Password").fill(PASSWORD);
  await page.keyboard.press("Enter");
  await listed(page, GAME);
  assert.equal(await currentAction(page), "e3");

  for (const next of ["/\\example.invalid", "/.//example.invalid", "https://example.invalid/", "/a/..//b"]) {
    await page.goto(`/sign-in?${new URLSearchParams({ next })}`);
    await page.waitForURL("/");
  }
});

test("pasted text survives signing in", async (t) => {
  await signUp(node, "paster");
  const page = await visit(t, node, "/review");
  await page.getByLabel("Game record").fill("e2 e8");
  await press(page, "Sign in");
  await enterCredentials(page, "paster");
  assert.equal(await page.getByLabel("Game record").inputValue(), "e2 e8");
});

test("a profile keeps its Elo chart behind 35 friendly matches, and Back returns to the row that was opened", async (t) => {
  const join = async (name) => connect(node, await newAccount(node, name));
  const [ada, bob] = [await join("ada"), await join("bob")];
  let match = await win(ada, bob);
  for (let count = 0; count < 35; count++) {
    for (const peer of [ada, bob]) peer.send({ type: "rematch", match });
    const last = match;
    await until("the rematch", () => ada.match.match !== last);
    ({ match } = ada.match);
    ada.resign();
    await Promise.all([ada, bob].map((peer) => peer.next("ended", (message) => message.match === match)));
  }
  const page = await visit(t, node, `/player/${ada.name}`, { device: PHONE });
  await page.getByRole("img", { name: "Elo went from 1200 to 1220 over the last ranked match." }).waitFor();
  assert.equal(await page.locator(".history a").count(), 30);
  await press(page, "Show older matches");
  const row = page.locator(".history a").nth(33);
  const [, y] = await placeOf(row);
  await row.click();
  await sees(page, /Friendly match/);
  await page.goBack();
  await row.waitFor();
  const box = await row.boundingBox();
  assert.equal(box.y + box.height / 2, y);
});

test("my rank leads to my row, also when a tie has put it on a later page", async (t) => {
  const league = await startNode({ settings: { "matchmaking.wave_ms": 20 } });
  const players = [];
  for (let count = 0; count < 24; count++) {
    const [winner, loser] = await newMatch(league);
    loser.resign();
    await winner.next("ended");
    players.push(winner);
  }
  const [{ name }] = (await league.api("ladder?offset=23&limit=1")).players;
  const account = players.find((player) => player.name === name);
  const page = await visit(t, league, "/ladder", {
    account,
    device: { ...PHONE, viewport: { width: 375, height: 400 } },
  });
  await press(page, "#1");
  await sees(page, "Page 2 of 3");
  const { y, height } = await page.locator("tr[aria-current]").boundingBox();
  assert.ok(y >= 0 && y + height <= 400);
});
