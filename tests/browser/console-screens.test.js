// Every screen and dialog of the console, with hostile text in it: accessible, and within the window.
import assert from "node:assert/strict";
import { test } from "node:test";
import { DESK, NETWORK_ERRORS, press, sees, SMALL_PHONE } from "./harness/browser.js";
import { fillIn, inspect, newStaff, onScreen, openConsole, startOpsNode } from "./harness/console.js";
import { connect, enterCredentials, newAccount, newMatch, pair, signUp, win } from "./harness/players.js";

const MARKUP = `<img src=x onerror="window.ran=1"><b>bold</b>`;
const HOSTILE = `${MARKUP} \u202eمرحبا بالعالم ${"W".repeat(200)}`;
const WIDE = "W".repeat(20);

const node = await startOpsNode({ settings: { "match.abandon_secs": 1, "fair_play.ranked_per_pair": 10 } });
await newStaff(node, "grace", "admin");
await newStaff(node, "linus", "moderator");
const [suspect, victim] = [
  await connect(node, await signUp(node, WIDE)),
  await connect(node, await signUp(node, "مريم")),
];
for (let round = 0; round < 5; round++) await win(suspect, victim);
const seats = await pair(suspect, victim);
const forfeited = suspect.match.match;
for (const [ply, action] of "e2 e8 e3 e7 e4 e6 d3h e4h d4 c4h".split(" ").entries()) await seats[ply % 2].act(action);
victim.leave();
await suspect.next("ended", ({ match }) => match === forfeited);
const witness = await newAccount(node, "eve");
for (const [{ token }, text] of [
  [victim, "Every move came after exactly two seconds."],
  [witness, HOSTILE],
]) {
  await node.api("reports", { token, body: { player: WIDE, match: forfeited, reason: "cheating", text } });
}
const banned = await newAccount(node, "mallory");
await node.admin(`players/${banned.name}/rename`, { name: "renamed", reason: "An offensive name" });
await node.admin("players/renamed/ban", { reason: HOSTILE, days: 7 });
const [{ match: live }] = await newMatch(node);
(await connect(node, await newAccount(node, "waiting"))).send({ type: "queue" });
await node.admin("notice", { text: `Maintenance at noon. ${HOSTILE}` }, "PUT");

/** A name, an address, its heading, and the buttons that open its dialogs. */
const SCREENS = [
  ["overview", "", "Overview"],
  ["reports", "/reports", "Reports", ["Close the report by مريم", `Close all 2 on ${WIDE}`]],
  ["player", `/players/${WIDE}`, WIDE, ["Ban…", "Rename…", "Refund victims…", "Reset password…", "Role…", "Delete…"]],
  ["banned", "/players/renamed", "renamed", ["Lift ban…"]],
  ["history", `/players/${WIDE}/matches`, "Matches of"],
  ["match", `/matches/${forfeited}`, "against", ["Void…"]],
  ["live", `/matches/${live.match}`, "against", ["End match…"]],
  ["search", `/search?q=${banned.name}`, "Search"],
  ["bans", "/bans", "Bans"],
  ["notice", "/notice", "Notice", ["Lift notice…"]],
  ["staff", "/staff", "Staff", ["Add a member…"]],
  ["audit", "/audit", "Audit log"],
  ["unknown", "/players/nobody", "Not found"],
  ["outage", "/outage", "Void a span"],
];
const WITH_HOSTILE_TEXT = ["overview", "reports", "player", "banned", "bans", "notice", "audit"];

/** Follows a link as the page would, which saves loading axe again. */
const follow = (page, href) =>
  page.evaluate((href) => {
    const link = document.body.appendChild(Object.assign(document.createElement("a"), { href }));
    link.click();
    link.remove();
  }, href);

async function inspectDialog(page, name, opener) {
  await page.getByRole("button", { name: opener }).dispatchEvent("click");
  await page.getByRole("dialog").waitFor();
  await inspect(page, `${name}-${opener.split(/[ …]/, 2).join("").toLowerCase()}`);
  await page.keyboard.press("Escape");
  await page.getByRole("dialog").waitFor({ state: "detached" });
}

for (const [where, device, colorScheme] of [
  ["at a desk in the light", DESK, "light"],
  ["on a 320 px phone in the dark", SMALL_PHONE, "dark"],
]) {
  test(`every screen and dialog is accessible, fits, and shows players' text as text, ${where}`, async (t) => {
    const page = await openConsole(t, node, "", { device, colorScheme, expected: NETWORK_ERRORS });
    await page.getByText("Use ops.token instead").click();
    await inspect(page, "sign-in");
    await enterCredentials(page, "grace");
    await onScreen(page, "Overview");
    for (const [name, path, heading, openers = []] of SCREENS) {
      await follow(page, `/console${path}`);
      await onScreen(page, heading);
      if (name === "player") {
        await press(page, "Analyse play");
        await sees(page, "That raises no flag");
      }
      if (WITH_HOSTILE_TEXT.includes(name)) await sees(page, MARKUP);
      assert.equal(await page.locator("main img").count(), 0, name);
      await inspect(page, name);
      for (const opener of openers) await inspectDialog(page, name, opener);
    }
    await fillIn(page, { From: "2020-01-01T00:00", To: "2999-01-01T00:00" });
    await press(page, "Dry run");
    await sees(page, "1 match would be voided");
    await inspect(page, "outage-plan");
    await inspectDialog(page, "outage", "Void 1 match…");
  });
}
