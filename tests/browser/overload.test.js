// What a player sees while Redis stalls or the node refuses work: one calm note, and everything goes through by itself.
import assert from "node:assert/strict";
import { test } from "node:test";
import { click, listed, myTurn, pawnAt, tap } from "./harness/board.js";
import { control, hears, NETWORK_ERRORS, press, sees, SMALL_PHONE, visit } from "./harness/browser.js";
import { connect, newAccount, newMatch, online, PASSWORD, queued, seated, signUp } from "./harness/players.js";
import { startNode, startRedis, until, whileStalled } from "./harness/processes.js";
import { refuser } from "./harness/refuser.js";

const node = await startNode();
const expected = NETWORK_ERRORS;
const NOTE = "Server busy. Still trying…";

const noteGoes = (page) => page.getByText(NOTE).waitFor({ state: "detached" });
const announcements = (page) => page.locator("#announcer p").allTextContents();

/** The page repeats a refused message with the note on show and no error, and then the node accepts it. */
async function getsThrough(page, busy, type) {
  await busy.repeated(type);
  await sees(page, NOTE);
  assert.equal(await page.locator(".toast, .error:not(:empty)").count(), 0);
  assert.equal(await page.getByText("Not now").count(), 0);
  busy.refuse();
  await until(`${type} to pass`, () => busy.passed(type));
  await noteGoes(page);
}

/** Answers the reads that match `pattern` with `answer`, until `end` is called. */
function refuseReads(pattern, answer) {
  let refusing = true;
  const reads = {
    refused: 0,
    end: () => (refusing = false),
    prepare: (page) =>
      page.route(pattern, (route) => {
        if (!refusing) return route.continue();
        reads.refused++;
        return route.fulfill(answer);
      }),
  };
  return reads;
}
const unavailable = (retry_in_ms) => ({ status: 503, json: { code: "unavailable", message: "Not now.", retry_in_ms } });

test("on a small phone, an action made while Redis stalls stays on the board, and is played once", async (t) => {
  const redis = await startRedis();
  const stalling = await startNode({ redis });
  const { page, rival, id } = await seated(t, stalling, { device: SMALL_PHONE });
  await myTurn(page);
  await tap(page, "e2");
  await whileStalled(redis, async () => {
    await tap(page, "e2");
    await sees(page, NOTE);
    await sees(page, "Sending e2…");
    await pawnAt(page, 0, "e2");
    const [note, bar] = await Promise.all(
      [".connection", ".player.top"].map((part) => page.locator(part).boundingBox()),
    );
    assert.ok(note.x >= 0 && note.x + note.width <= 320 && note.y + note.height <= bar.y, "the note hides no play");
  });
  await until("the rival to see it", () => rival.match.version === 1);
  await noteGoes(page);
  await listed(page, ["e2"]);
  await sees(page, `Waiting for ${rival.name}`);
  const stored = await until("the node to read again", () => stalling.api(`matches/${id}`).catch(() => null));
  assert.deepEqual(stored.actions, ["e2"]);
  const heard = (await announcements(page)).filter((text) => /moved to e2|taken back|right now/.test(text));
  assert.equal(heard.length, 1, String(heard));
});

test("a refused action, resignation, rematch and its withdrawal each go through by themselves, once", async (t) => {
  const busy = refuser();
  const { page, rival } = await seated(t, node, { prepare: busy.prepare });
  busy.refuse("act");
  await click(page, "e2");
  await getsThrough(page, busy, "act");
  assert.equal((await rival.next("acted")).action, "e2");

  busy.refuse("resign");
  await press(page, "Resign");
  await page.getByRole("dialog").getByRole("button", { name: "Resign" }).click();
  await getsThrough(page, busy, "resign");
  await sees(page, "You lost");

  busy.refuse("rematch");
  await press(page, "Rematch");
  await getsThrough(page, busy, "rematch");
  await rival.next("rematch_offered");

  busy.refuse("unrematch");
  await press(page, "Withdraw");
  await getsThrough(page, busy, "unrematch");
  await rival.next("rematch_withdrawn");
  assert.deepEqual(["act", "resign", "rematch", "unrematch"].map(busy.passed), [1, 1, 1, 1]);
});

test("a refused rematch is not offered after its player has left the screen", async (t) => {
  const busy = refuser();
  const { page, rival } = await seated(t, node, {
    prepare: (page) => page.clock.install().then(() => busy.prepare(page)),
  });
  rival.resign();
  busy.refuse("rematch");
  await press(page, "Rematch");
  await sees(page, NOTE);
  await press(page, "Ladder");
  await noteGoes(page);
  await until("the withdrawal", () => busy.passed("unrematch"));
  const asked = busy.refused("rematch");
  await page.clock.runFor(3500);
  // This follows any repeat on the same socket.
  await press(page, "Barricade home");
  await press(page, "Play a friend");
  await until("the invitation", () => busy.passed("invite"));
  assert.deepEqual([busy.refused("rematch"), busy.passed("unrematch")], [asked, 1]);
});

test("a search and its cancellation go through by themselves on an older node, which names no wait", async (t) => {
  const busy = refuser({ retry_in_ms: undefined });
  busy.refuse("queue");
  const page = await visit(t, node, "/search", { account: await newAccount(node, "ada"), prepare: busy.prepare });
  await getsThrough(page, busy, "queue");
  await queued(page);
  busy.refuse("unqueue");
  await press(page, "Cancel");
  await getsThrough(page, busy, "unqueue");
  assert.deepEqual(["queue", "unqueue"].map(busy.passed), [1, 1]);
});

test("making, withdrawing and accepting an invitation go through by themselves", async (t) => {
  const busy = refuser();
  busy.refuse("invite");
  const page = await visit(t, node, "/friend", { account: await newAccount(node, "ada"), prepare: busy.prepare });
  await getsThrough(page, busy, "invite");
  await sees(page, "It works once");
  busy.refuse("uninvite");
  await press(page, "Withdraw");
  await getsThrough(page, busy, "uninvite");
  await control(page, "Play a friend").waitFor();

  const host = await connect(node, await newAccount(node, "bob"));
  host.send({ type: "invite" });
  busy.refuse("accept");
  await page.goto(`/invite/${(await host.next("invited")).invite}`);
  await getsThrough(page, busy, "accept");
  await sees(page, /Friendly match/);
  assert.deepEqual(["invite", "uninvite", "accept"].map(busy.passed), [1, 1, 1]);
});

test("a spectator whose `watch` is rate limited asks again, and catches up", async (t) => {
  const [first] = await newMatch(node);
  const busy = refuser({ code: "rate_limited" });
  busy.refuse("watch");
  const page = await visit(t, node, `/match/${first.match.match}`, { prepare: busy.prepare });
  await sees(page, NOTE);
  await first.act("e2");
  await getsThrough(page, busy, "watch");
  await listed(page, ["e2"]);
});

test("a screen whose read gets 503 or 429 says so, and loads by itself afterwards", async (t) => {
  for (const answer of [unavailable(100), { status: 429, contentType: "text/html", body: "<h1>From a proxy</h1>" }]) {
    const reads = refuseReads("**/api/v1/ladder?*", answer);
    const page = await visit(t, node, "/ladder", { prepare: reads.prepare, expected });
    await sees(page, "The server is busy");
    await control(page, "Try again").focus();
    await until("two repeats", () => reads.refused >= 3);
    assert.equal(await page.locator(":focus").textContent(), "Try again");
    reads.end();
    await page.getByRole("heading", { name: "Ladder" }).waitFor();
  }
});

test("a refused read is not asked again before its wait is over, even by Try again", async (t) => {
  const olderNode = { ...unavailable(undefined), headers: { "retry-after": "600" } };
  for (const answer of [unavailable(600_000), olderNode]) {
    const reads = refuseReads("**/api/v1/session", answer);
    const prepare = (page) => page.clock.install().then(() => reads.prepare(page));
    const page = await visit(t, node, "/sign-in", { prepare, expected });
    await sees(page, "The server is busy");
    await page.clock.fastForward(500_000);
    await press(page, "Try again");
    await page.locator("main:not([aria-busy])").waitFor();
    assert.equal(reads.refused, 1);
    reads.end();
    await page.clock.fastForward(101_000);
    await sees(page, "Welcome");
  }
});

test("Home says that the server is busy, and asks for the lobby again", async (t) => {
  const reads = refuseReads("**/api/v1/lobby", unavailable(500));
  const prepare = (page) => page.clock.install().then(() => reads.prepare(page));
  const page = await visit(t, node, "/", { prepare, expected });
  await sees(page, "The server is busy");
  reads.end();
  await page.clock.fastForward(6000);
  await sees(page, "in a match");
});

test("a player gets back to their match while the node refuses to read it", async (t) => {
  const [me, rival] = await newMatch(node);
  const reads = refuseReads("**/api/v1/matches/*", unavailable(100));
  const page = await visit(t, node, "/learn", { account: me, prepare: reads.prepare, expected });
  await online(page);
  await me.act("e2");
  await rival.act("e8");
  await press(page, "Return to it");
  await listed(page, ["e2", "e8"]);
  await click(page, "e3");
  await rival.next("acted", ({ action }) => action === "e3");
});

/** Opens the sign-up form on a clock that the test moves. The first `POST` is refused, after the node took it if `isStored`. */
async function refusedSignUp(t, name, { isStored = false } = {}) {
  const posts = [];
  async function prepare(page) {
    await page.clock.install();
    await page.route(/api\/v1\/sign-(up|in)$/, async (route) => {
      if (posts.push(route.request().url().split("/").at(-1)) > 1) return route.continue();
      if (isStored) await signUp(node, name);
      return route.fulfill(unavailable(600_000));
    });
  }
  const page = await visit(t, node, "/sign-up", { device: SMALL_PHONE, prepare, expected });
  await page.getByLabel("Name").fill(name);
  await page.getByLabel("Password").fill(PASSWORD);
  const button = page.locator("form button");
  await button.dblclick();
  await sees(page, "The server is busy. Try again in a moment.");
  return { page, button, posts };
}
const signedIn = (page, name) => page.locator("#header").getByText(name).waitFor({ state: "attached" });

test("a refused sign-up keeps what was typed, and cannot be sent again before its wait is over", async (t) => {
  const { page, button, posts } = await refusedSignUp(t, "patient");
  await page.clock.fastForward(500_000);
  assert.ok(await button.isDisabled());
  await page.getByLabel("Password").press("Enter");
  await page.clock.fastForward(101_000);
  await button.tap();
  await signedIn(page, "patient");
  assert.deepEqual(posts, ["sign-up", "sign-up"]);
});

test("a refused sign-up that made the account signs its player in at the next press", async (t) => {
  const { page, button, posts } = await refusedSignUp(t, "halfway", { isStored: true });
  await page.clock.fastForward(601_000);
  await button.tap();
  await signedIn(page, "halfway");
  assert.deepEqual(posts, ["sign-up", "sign-up", "sign-in"]);
});

test("a changed form can be sent at once, and another player's name is still reported as taken", async (t) => {
  await signUp(node, "owned");
  const { page, button } = await refusedSignUp(t, "owned");
  await page.getByLabel("Password").fill("another password");
  await button.tap();
  await sees(page, "taken");
  assert.equal(await page.getByLabel("Name").getAttribute("aria-invalid"), "true");
});

test("a player whose `sync` is refused on a new socket asks again, and sees the action that they missed", async (t) => {
  const busy = refuser();
  const { page, rival } = await seated(t, node, { seat: 1, prepare: busy.prepare });
  await until("the first sync", () => busy.passed("sync"));
  busy.refuse("sync");
  busy.hide("state", "acted");
  await busy.drop();
  await rival.act("e2");
  await busy.repeated("sync");
  await sees(page, NOTE);
  await listed(page, []);
  busy.hide();
  busy.refuse();
  await listed(page, ["e2"]);
  await noteGoes(page);
});

test("a countdown that the server pauses shows its new time, with no sound and no second announcement", async (t) => {
  const busy = refuser();
  async function prepare(page) {
    await busy.prepare(page);
    await page.addInitScript(() => {
      window.tones = 0;
      OscillatorNode.prototype.start = () => window.tones++;
      OscillatorNode.prototype.stop = () => {};
    });
  }
  const { page, rival, id } = await seated(t, node, { prepare });
  await click(page, "e2");
  await rival.next("acted");
  rival.leave();
  await hears(page, "Away: forfeits");
  const noticed = async () => [await announcements(page), await page.evaluate(() => window.tones)];
  const before = await noticed();
  assert.ok(before[1] > 0, "sounds are counted");
  // The first runs out, as it does when the stall outlasts it.
  for (const [forfeit_in_ms, shown] of [
    [1, /forfeits in 0:00/],
    [299_000, /forfeits in 4:\d\d/],
  ]) {
    busy.tell({ type: "presence", match: id, seat: 1, forfeit_in_ms });
    await sees(page, shown);
  }
  assert.deepEqual(await noticed(), before);
});

test("two tabs that each had an action refused play one of them, and the other tab says why not", async (t) => {
  const [busy, busyToo] = [refuser(), refuser()];
  const { page, rival, id } = await seated(t, node, { prepare: busy.prepare });
  const second = await page.context().newPage();
  await busyToo.prepare(second);
  await second.goto(`/match/${id}`);
  await online(second);
  for (const each of [busy, busyToo]) each.refuse("act");
  await click(second, "d1");
  await click(page, "e2");
  await sees(second, NOTE);
  await getsThrough(page, busy, "act");
  await sees(second, "d1 was taken back: the position had changed.");
  await noteGoes(second);
  await rival.act("e8");
  for (const tab of [page, second]) await listed(tab, ["e2", "e8"]);
});

test("a refused action goes through once, though the connection drops while it waits", async (t) => {
  const busy = refuser();
  const { page, rival } = await seated(t, node, { prepare: busy.prepare });
  busy.refuse("act");
  await click(page, "e2");
  await sees(page, NOTE);
  const synced = busy.passed("sync");
  await busy.drop();
  await until("the new socket", () => busy.passed("sync") > synced);
  await pawnAt(page, 0, "e2");
  await getsThrough(page, busy, "act");
  assert.equal((await rival.next("acted")).action, "e2");
  assert.equal(busy.passed("act"), 1);
});

test("a double tap does not hurry a refused request, and Back ends it and its note", async (t) => {
  const busy = refuser({ retry_in_ms: 600_000 });
  const { page, rival } = await seated(t, node, { device: SMALL_PHONE, prepare: busy.prepare });
  rival.resign();
  busy.refuse("rematch", "invite");
  await control(page, "Rematch").tap();
  await sees(page, NOTE);
  await control(page, "Rematch").tap();
  await press(page, "Barricade home");
  await noteGoes(page);
  await press(page, "Play a friend");
  await sees(page, NOTE);
  await page.goBack();
  await noteGoes(page);
  assert.deepEqual(["rematch", "invite"].map(busy.refused), [1, 1]);
});
