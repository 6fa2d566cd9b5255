// Accounts, searching, the ladder and profiles.
import assert from "node:assert/strict";
import { test } from "node:test";
import { listed } from "./harness/board.js";
import { control, NETWORK_ERRORS, press, sees, visit } from "./harness/browser.js";
import { connect, newAccount, newMatch, online, PASSWORD, queued, signUp, win } from "./harness/players.js";
import { startNode } from "./harness/processes.js";

const node = await startNode({ settings: { "matchmaking.wave_ms": 20, "limits.messages_per_sec": 1000 } });
const expected = NETWORK_ERRORS;

test("sign-up and sign-in put each error beside its field, and never leave the site", async (t) => {
  await signUp(node, "grace");
  const page = await visit(t, node, "/sign-up?next=//example.invalid", { expected });
  async function submit(name, password, faulty) {
    await page.getByLabel("Name").fill(name);
    await page.getByLabel("Password").fill(password);
    await page.keyboard.press("Enter");
    if (faulty) await page.locator(`input[name=${faulty}][aria-invalid=true]:focus + .error:not(:empty)`).waitFor();
  }
  assert.equal(await page.getByLabel("Password").getAttribute("autocomplete"), "new-password");
  await submit("", PASSWORD, "name");
  await submit("<b>", PASSWORD, "name");
  await submit("hopper", "short", "password");
  await submit("GRACE", PASSWORD, "name");
  await press(page, "I have an account");
  await page.locator("[autocomplete=current-password]").waitFor();
  await submit("grace", "wrong password", "password");
  await submit(" Grace ", PASSWORD);
  await page.waitForURL("/");
  await control(page, "grace").waitFor();
  await sees(page, "Wood · 1200 Elo · 0 trophies");
});

test("a banned player is told so at sign-in", async (t) => {
  await signUp(node, "eve");
  await node.admin("players/eve/ban", {});
  const page = await visit(t, node, "/sign-in", { expected });
  await page.getByLabel("Name").fill("eve");
  await page.getByLabel("Password").fill(PASSWORD);
  await page.keyboard.press("Enter");
  await page.getByRole("alert").getByText("banned").waitFor();
});

test("the search widens, survives a reload, offers practice after 20 s, and goes on behind it", async (t) => {
  const account = await newAccount(node, "ada", 2000);
  const page = await visit(t, node, "/search", { account, prepare: (page) => page.clock.install() });
  const reach = async () => Number((await page.getByText("Opponents rated").textContent()).split(" to ")[1]) - 2000;
  await queued(page);
  await page.reload();
  await queued(page);
  const before = await reach();
  assert.ok(before >= 100);
  assert.equal(await control(page, "Practice while you wait").count(), 0);
  await page.clock.fastForward(20_000);
  await control(page, "Practice while you wait").waitFor();
  assert.ok((await reach()) >= before + 380);

  await press(page, "Practice while you wait");
  await press(page, "Start");
  await sees(page, "Beginner bot");
  await sees(page, "Finding you a match…");
  (await connect(node, await newAccount(node, "bob", 2000))).send({ type: "queue" });
  await sees(page, "Ranked match");
});

test("cancelling gives up the ticket, and Back does not take another", async (t) => {
  const otherTab = await connect(node, await newAccount(node, "ada", 2900));
  const page = await visit(t, node, "/search", { account: otherTab });
  await otherTab.next("queued");
  await press(page, "Learn");
  await sees(page, "How to play");
  await press(page, "Cancel");
  await otherTab.next("unqueued");
  await page.goBack();
  await page.waitForURL("/");
  assert.equal((await connect(node, otherTab)).hello.queued, false);
});

test("the ladder is paged, and my own rank agrees with it when scores tie", async (t) => {
  const league = await startNode({ settings: { "matchmaking.wave_ms": 20 } });
  let me;
  for (let count = 0; count < 11; count++) {
    const [winner, loser] = await newMatch(league);
    loser.resign();
    await winner.next("ended");
    me = loser;
  }
  const page = await visit(t, league, "/ladder", { account: me });
  const ranks = () => page.locator(".ladder td:first-child").allTextContents();
  await sees(page, "You are #12 of 22, with 1180 Elo.");
  assert.deepEqual(await ranks(), [...Array(11).fill("1"), ...Array(9).fill("12")]);
  await press(page, "Next");
  await sees(page, "Page 2 of 2");
  await page.reload();
  await sees(page, "Page 2 of 2");
  assert.deepEqual(await ranks(), ["12", "12"]);
  await press(page, "Trophies");
  await sees(page, "You are #12 of 22, with 0 trophies.");
  await sees(page, "Wood");
});

test("a profile charts the rating, pages its history, and opens replays", async (t) => {
  const [ada, bob] = await newMatch(node);
  await ada.act("e2");
  ada.resign();
  await Promise.all([ada, bob].map((peer) => peer.next("ended")));
  for (let count = 0; count < 30; count++) await (count % 2 ? win(bob, ada) : win(ada, bob));
  const { rating, trophies } = await node.api(`players/${ada.name}`);

  const page = await visit(t, node, `/player/${ada.name.toUpperCase()}`);
  assert.match(await page.locator(".stats").innerText(), new RegExp(`${rating}.*${trophies}.*15–16`, "s"));
  await sees(page, `${400 - trophies} trophies to Bronze`);
  await press(page, "Show older matches");
  await page.getByRole("img", { name: `Elo went from 1200 to ${rating} over the last 31 ranked matches.` }).waitFor();
  await page.locator(".history a").last().click();
  await listed(page, ["e2"]);
});

test("changing the password signs other devices out, and signing out ends this one", async (t) => {
  const account = await signUp(node, "lin");
  const { token } = await node.api("sign-in", { body: { name: "lin", password: PASSWORD } });
  const elsewhere = await visit(t, node, "/account", { account: { token }, expected });
  await online(elsewhere);
  const page = await visit(t, node, "/account", { account, expected });
  await page.getByLabel("Current password").fill(PASSWORD);
  await page.getByLabel("New password").fill("battery staple");
  await press(page, "Change password");
  await sees(page, "Your password is changed");
  await sees(elsewhere, "Your sign-in has ended");
  await node.api("sign-in", { body: { name: "lin", password: "battery staple" } });

  await press(page, "Sign out");
  await page.waitForURL("/");
  await control(page, "Sign in").waitFor();
  await assert.rejects(node.api("me", account), /401/);
});

test("deleting the account needs its password, and leaves its matches without a name", async (t) => {
  const [leaver, rival] = [
    await connect(node, await signUp(node, "mo")),
    await connect(node, await newAccount(node, "bob")),
  ];
  await win(rival, leaver);
  const page = await visit(t, node, "/account", { account: leaver, expected });
  for (const password of ["wrong password", PASSWORD]) {
    await page.getByLabel("Your password").fill(password);
    await press(page, "Delete account");
    await press(page, "Delete for good");
    if (password !== PASSWORD) await page.locator("[aria-invalid=true]").waitFor();
  }
  await sees(page, "Your account is deleted");
  await page.goto(`/player/${rival.name}`);
  await page.getByRole("link", { name: "Unnamed player" }).click();
  await sees(page, "Unnamed player gave up the match");
});
