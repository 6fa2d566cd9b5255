// An operator's day in the console: each of the usual complaints, from the first search to the change.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { answer, control, lacks, NETWORK_ERRORS, press, sees } from "./harness/browser.js";
import {
  change,
  enterToken,
  fillIn,
  focusedText,
  holdBack,
  inspect,
  newStaff,
  onScreen,
  openConsole,
  search,
  startOpsNode,
  told,
} from "./harness/console.js";
import { connect, member, newAccount, newMatch, pair, PASSWORD, signUp, win } from "./harness/players.js";
import { startRedis, until } from "./harness/processes.js";

const node = await startOpsNode({ settings: { "match.abandon_secs": 1 } });
const staff = await newStaff(node, "grace", "admin");

const ratingOf = async ({ name }) => (await node.admin(`players/${name}`)).player.rating;
const signIn = (name, password = PASSWORD) => node.api("sign-in", { body: { name, password } });
const peer = async (name) => connect(node, await newAccount(node, name));

async function tabTo(page, text) {
  for (let presses = 0; presses < 40; presses++) {
    await page.keyboard.press("Tab");
    if ((await focusedText(page)) === text) return;
  }
  assert.fail(`Tab never reaches ${text}`);
}

test("a forfeit is found by name, explained and voided, by keyboard alone", async (t) => {
  const [ada, bob] = await newMatch(node);
  const { match } = ada.match;
  await ada.act("e2");
  bob.leave();
  await ada.next("ended");
  const page = await openConsole(t, node, "", { staff });
  const { keyboard } = page;
  await onScreen(page, "Overview");
  await keyboard.type(`/${bob.name.toUpperCase()}\n`);
  await onScreen(page, bob.name);
  assert.equal(await focusedText(page), bob.name);
  assert.equal(await page.title(), `${bob.name} · Console · Barricade`);
  await tabTo(page, match);
  await keyboard.press("Enter");
  await sees(
    page,
    new RegExp(`${bob.name} forfeited after being away for \\d.*left node \\w+ at .*closed the connection`),
  );
  await sees(page, "No fault of the service is recorded");

  await tabTo(page, "Void…");
  await keyboard.press("Enter");
  await sees(page, `${bob.name}: rating +20`);
  await keyboard.press("Enter");
  await sees(page, "Fill this in first");
  await keyboard.type("a/b");
  await keyboard.press("Escape");
  assert.equal(await focusedText(page), "Void…");
  assert.equal(await ratingOf(bob), 1180);
  await keyboard.press("Enter");
  await keyboard.press("End");
  await keyboard.type(" goodwill\n");
  await told(page, "Voided 1 match.");
  await sees(page, /Voided by grace on .*: a\/b goodwill/);
  assert.equal(await page.evaluate(() => document.activeElement.localName), "h1");
  assert.equal(await ratingOf(bob), 1200);

  await page.goBack();
  await onScreen(page, bob.name);
  await page.getByRole("row", { name: match }).getByText("Voided").waitFor();
  await search(page, `https://example.org/match/${match}`);
  await onScreen(page, "against");
  await press(page, "Audit log");
  await page.getByRole("row", { name: new RegExp(`grace Voided the match ${match} a/b goodwill`) }).waitFor();
});

test("an outage is voided only as its dry run found it, by times in the operator's zone", async (t) => {
  const [ada, bob] = [await peer("ada"), await peer("bob")];
  const earlier = await win(ada, bob);
  const endOf = async (id) => (await node.api(`matches/${id}`)).ended_at;
  const from = Math.floor((await endOf(earlier)) / 1000) * 1000 + 1000;
  const page = await openConsole(t, node, "/outage", { staff, timezoneId: "Asia/Kathmandu" });
  await until("the next second", () => Date.now() > from);
  await win(ada, bob);
  await win(ada, bob);
  const local = (at) => new Date(at + 345 * 60_000).toISOString().slice(0, 19).replace(/:00$/, "");
  const voidButton = page.getByRole("button", { name: /^Void/ });
  await sees(page, /In Asia\/Kath?mandu \(UTC\+05:45\)/);
  await fillIn(page, { From: local(from), To: local(from - 5000) });
  await press(page, "Dry run");
  await sees(page, "The end is before the start");
  await fillIn(page, { To: local(from + 3_600_000) });
  await press(page, "Dry run");
  await sees(page, "No match is left to void");

  await fillIn(page, { Anything: true });
  const held = await holdBack(page, "**/admin/matches/void");
  await press(page, "Dry run");
  await held.arrived;
  await fillIn(page, { Resignation: true });
  held.release();
  await page.locator("main form button:not([aria-disabled])").waitFor();
  assert.equal(await voidButton.count(), 0, "a dry run of other inputs");
  await press(page, "Dry run");
  await voidButton.waitFor();
  await fillIn(page, { Anything: true });
  assert.equal(await voidButton.count(), 0, "after an edit");
  await press(page, "Dry run");
  await sees(page, "2 matches would be voided");

  const later = await win(ada, bob);
  await change(page, "Void 2 matches…", { Reason: "The proxy was down" }, "Void 2 matches");
  await told(page, "Voided 2 matches.");
  const { matches } = await node.admin(`players/${ada.name}/matches`);
  assert.deepEqual(
    matches.filter(({ result }) => !result.uncounted).map(({ match }) => match),
    [later, earlier],
  );
});

test("a cheater is reported, looked into, banned and refunded, and the reports are closed", async (t) => {
  const [cheater, victim] = [await member(node, "mallory"), await peer("ada")];
  const seats = await pair(cheater, victim);
  for (const [ply, action] of "e2 e8 e3 e7 e4 e6 d3h e4h d4 c4h".split(" ").entries()) await seats[ply % 2].act(action);
  victim.resign();
  await Promise.all(seats.map((each) => each.next("ended")));
  await win(cheater, victim);
  const witnesses = [victim, await newAccount(node, "eve"), await newAccount(node, "eve")];
  for (const { token } of witnesses)
    await node.api("reports", { token, body: { player: cheater.name, reason: "cheating" } });

  const page = await openConsole(t, node, "/reports", { staff });
  await change(page, `Close the report by ${witnesses[1].name}`, { Reason: "Spite" }, "Close report");
  await told(page, "Closed the report");
  await press(page, cheater.name);
  await sees(page, "Same network");
  await sees(page, "never punishes anybody by itself");
  await press(page, "Analyse play");
  await sees(page, /Of 1 action in 1 match, \d+% were as good as the engine's/);
  await change(page, "Ban…", { Days: "0", Reason: "Engine use" }, "Ban player");
  await sees(page, "Give a number above 0");
  await fillIn(page, { Days: "0.5" });
  await answer(page, "Ban player");
  await told(page, "for 0.5 days");
  await sees(page, "Of 1 action");
  assert.equal(await focusedText(page), "Change ban…");
  const { since, until } = (await node.admin(`players/${cheater.name}`)).ban;
  assert.equal(until - since, 12 * 3_600_000);
  await assert.rejects(signIn(cheater.name), /Engine use/);

  await press(page, "Refund victims…");
  await sees(page, /The dry run found 2 counted wins .* over 1 opponent/);
  assert.ok((await ratingOf(victim)) < 1200);
  await fillIn(page, { Reason: "Engine use" });
  await answer(page, "Void 2 wins");
  await told(page, "Voided 2 matches.");
  assert.equal(await ratingOf(victim), 1200);
  await change(page, `Close all 2 on ${cheater.name}`, { Reason: "Banned" }, "Close reports");
  await sees(page, "3 closed reports");

  await change(page, "Change ban…", { Permanent: true, Reason: "Again" }, "Ban player");
  await told(page, "permanently");
  await press(page, "Bans");
  await page.getByRole("row", { name: new RegExp(`${cheater.name} .* Permanent Again`) }).waitFor();
  await press(page, cheater.name);
  await change(page, "Lift ban…", {}, "Lift ban");
  await told(page, "Lifted the ban");
  await signIn(cheater.name);
});

test("a player's page tells a guest from a member, and lists the names that they gave up", async (t) => {
  const guest = await node.api("guest", { body: {} });
  const page = await openConsole(t, node, `/players/${guest.player.name}`, { staff });
  const fact = (name) => page.locator(".facts div", { has: page.getByText(name, { exact: true }) }).locator("dd");
  assert.equal(await fact("State").textContent(), "Guest");
  await node.api("me/claim", { ...guest, body: { name: "Before", password: PASSWORD } });
  await node.api("me/name", { ...guest, body: { name: "After" } });
  await search(page, "After");
  await onScreen(page, "After");
  assert.equal(await fact("State").textContent(), "Member");
  assert.match(await fact("Earlier names").textContent(), /Before/);
});

test("an account is renamed, given a new password and deleted, and its page outlasts all three", async (t) => {
  await signUp(node, "Rude");
  const page = await openConsole(t, node, "/players/rude", { staff, expected: NETWORK_ERRORS });
  await change(page, "Rename…", { "New name": "grace", Reason: "Offensive" }, "Rename player");
  await page.locator("[name=name][aria-invalid]").waitFor();
  await fillIn(page, { "New name": "Polite" });
  await answer(page, "Rename player");
  await told(page, "Renamed Rude to Polite.");
  await page.reload();
  await onScreen(page, "Polite");
  await search(page, "rude");
  await sees(page, "who had this name before");
  await press(page, "Polite");

  await change(page, "Reset password…", { Reason: "Lost it" }, "Reset password");
  await signIn("Polite", await page.locator("#outcome code").textContent());

  await change(page, "Delete…", { Reason: "They asked", Type: "yes" }, "Delete account");
  await sees(page, "Type exactly: delete");
  await fillIn(page, { Type: "delete" });
  await answer(page, "Delete account");
  await told(page, "Deleted the account of Polite.");
  await page.reload();
  await onScreen(page, "Unnamed player");
  await page.locator(".badge").getByText("Deleted").waitFor();
  await assert.rejects(node.admin("players/Polite"), /404/);
});

test("the overview finds a stalled match without moving the focus, and the match is ended", async (t) => {
  const page = await openConsole(t, node, "", { staff, prepare: (page) => page.clock.install() });
  await onScreen(page, "Overview");
  const [ada, bob] = await newMatch(node);
  const { match } = ada.match;
  await page.clock.fastForward(5000);
  await control(page, match).focus();
  const waiting = await peer("eve");
  waiting.send({ type: "queue" });
  await Promise.all([waiting.next("queued"), ada.act("e2")]);
  await page.clock.fastForward(5000);
  await page.getByRole("row", { name: match }).getByRole("cell", { name: "1", exact: true }).waitFor();
  await sees(page, "1200–1399");
  waiting.send({ type: "unqueue" });
  assert.equal(await focusedText(page), match);

  await page.keyboard.press("Enter");
  await sees(page, `The match is live. ${bob.name} is to move`);
  await change(page, "End match…", { Reason: "Stalled" }, "End match");
  await sees(page, "Choose one first");
  await fillIn(page.getByRole("dialog"), { [bob.name]: true });
  await answer(page, "End match");
  await sees(page, `A member of staff ended the match against ${bob.name}`);
  assert.equal((await ada.next("ended")).result.winner, 0);
});

test("a notice is stored once, and pauses new matches until it is lifted", async (t) => {
  const page = await openConsole(t, node, "/notice", { staff });
  await fillIn(page, { Text: "x".repeat(501), Pause: true });
  await press(page, "Show notice");
  await sees(page, "500 is the most");
  await fillIn(page, { Text: "Back at noon" });
  await press(page, "Show notice");
  await told(page, "new matches are paused");
  assert.deepEqual(await node.api("notice"), { text: "Back at noon", pause_matches: true });
  await press(page, "Dismiss");
  await press(page, "Show notice");
  await told(page, "new matches are paused");
  assert.equal((await node.admin("audit")).entries.filter(({ action }) => action === "notice").length, 1);
  await change(page, "Lift notice…", {}, "Lift notice");
  await told(page, "Lifted the notice");
  assert.deepEqual(await node.api("notice"), { text: null, pause_matches: false });
});

test("a long list has an address for each page", async (t) => {
  for (let count = 0; count < 51; count++) await newAccount(node, "load");
  const page = await openConsole(t, node, "/audit", { staff });
  await press(page, "Show load-test accounts");
  await control(page, "Hide load-test accounts").waitFor();
  const newest = await page.locator("tbody a").first().textContent();
  await press(page, "Next page");
  await control(page, "First page").waitFor();
  await page.reload();
  await sees(page, "Made an account for load tests");
  assert.equal(await control(page, newest).count(), 0);
  await press(page, "First page");
  await control(page, newest).waitFor();
});

test("a forfeit after a node's death is laid to the service, and a lost store is accepted with ops.token", async (t) => {
  const options = { redis: await startRedis(), settings: { "match.abandon_secs": 1 } };
  const [doomed, survivor] = await Promise.all([startOpsNode(options), startOpsNode(options)]);
  const ada = await connect(survivor, await newAccount(survivor, "ada"));
  const bob = await connect(doomed, await newAccount(doomed, "bob"));
  await pair(ada, bob);
  const { node: dead } = await doomed.admin("overview");
  await doomed.kill();
  const admin = await newStaff(survivor, "grace", "admin");
  const page = await openConsole(t, survivor, "", { staff: admin, expected: NETWORK_ERRORS });
  await onScreen(page, "Overview");
  assert.equal(await control(page, "Accept the loss…").count(), 0);
  await search(page, (await ada.next("ended")).match);
  await sees(page, new RegExp(`${bob.name} left node ${dead} at .*, because that node died`));
  await sees(page, "The service was at fault");
  await inspect(page, "match-node-died");

  execFileSync("redis-cli", ["-u", options.redis, "flushall"]);
  await until("the loss to be noticed", async () => (await survivor.admin("overview")).store.lost);
  await press(page, "Overview");
  await press(page, "Use ops.token");
  await enterToken(page);
  await sees(page, "The store has lost its data");
  await inspect(page, "overview-lost");
  await change(page, "Accept the loss…", { Reason: "No backup" }, "Accept the loss");
  await sees(page, "Fill this in first");
  await inspect(page, "overview-accept");
  await fillIn(page, { Type: "accept the loss" });
  await answer(page, "Accept the loss");
  await told(page, "Accepted the loss");
  await lacks(page, "The store has lost its data");
  await signUp(survivor, "grace");
});
