// Who gets into the console, and how it behaves when a session, a connection or an answer goes wrong.
import assert from "node:assert/strict";
import { test } from "node:test";
import { answer, control, NETWORK_ERRORS, newTab, press, sees } from "./harness/browser.js";
import {
  change,
  enterToken,
  fillIn,
  holdBack,
  inspect,
  newStaff,
  onScreen,
  openConsole,
  OPS_TOKEN,
  search,
  startOpsNode,
  told,
} from "./harness/console.js";
import { connect, enterCredentials, newAccount, PASSWORD, signUp, win } from "./harness/players.js";

const node = await startOpsNode({ settings: { "limits.failed_sign_ins": 2 } });
const staff = await newStaff(node, "grace", "admin");
const expected = NETWORK_ERRORS;

const entriesOn = async ({ name }) =>
  (await node.admin("audit?new_accounts=false")).entries.filter(({ subject }) => subject === name);
const buttonsOf = (page) => page.locator("main button").allTextContents();

test("the public listener serves neither the console nor its files", async () => {
  const page = await (await fetch(node.url)).text();
  const files = /\/static\/[^/]+/.exec(page)[0];
  assert.equal((await fetch(`${node.url}${files}/main.js`)).status, 200);
  for (const path of ["/console", "/console/files/console/main.js", `${files}/console/main.js`, "/admin/me"]) {
    const response = await fetch(node.url + path, { headers: { authorization: `Bearer ${OPS_TOKEN}` } });
    assert.equal(response.status, 404, path);
    assert.doesNotMatch(await response.text(), /console\/main\.js|startRouter/, path);
  }
});

test("ops.token gives and ends a role, and is kept nowhere but in memory", async (t) => {
  await signUp(node, "linus");
  const urls = [];
  const prepare = (page) => page.on("request", (request) => urls.push(request.url()));
  const page = await openConsole(t, node, "/staff", { expected, prepare });
  await page.getByText("Use ops.token instead").click();
  await enterToken(page, "not-the-operations-token");
  await sees(page, "That is not this node's ops.token");
  await enterToken(page);
  await change(page, "Add a member…", { "Player name": "nobody", Admin: true }, "Give role");
  await page.locator("[name=name][aria-invalid]").waitFor();
  await fillIn(page, { "Player name": "linus" });
  await answer(page, "Give role");
  await told(page, "linus now has the role admin");
  await change(page, "Change or remove linus", { None: true }, "Save role");
  await told(page, "linus is not on the staff");
  assert.deepEqual(
    (await entriesOn({ name: "linus" })).map(({ by, detail }) => [by, detail.role]),
    [
      ["ops.token", null],
      ["ops.token", "admin"],
    ],
  );

  const stored = await page.evaluate(() => [{ ...localStorage }, { ...sessionStorage }, history.state]);
  assert.ok(!JSON.stringify([stored, urls, await page.context().cookies(), await page.content()]).includes(OPS_TOKEN));
  await page.reload();
  await enterCredentials(page, "linus");
  await sees(page, "This account has no role");
});

test("wrong passwords lock the sign-in, for the right one too", async (t) => {
  await newStaff(node, "locked", "moderator");
  const page = await openConsole(t, node, "", { expected });
  for (const [password, status] of [
    ["wrong guess", 401],
    ["another guess", 401],
    [PASSWORD, 429],
  ]) {
    const answered = page.waitForResponse("**/admin/sign-in");
    await enterCredentials(page, "locked", password);
    assert.equal((await answered).status(), status);
    await page.locator("form .error:not(:empty)").waitFor();
  }
  await sees(page, /Too many .* minutes/);
  await onScreen(page, "Sign in");
});

test("another origin's page can neither use the cookie nor sign in", async (t) => {
  const target = await newAccount(node, "ada");
  const page = await openConsole(t, node, "", { staff });
  // As from the game's page, which is on this host too, so its requests would carry the cookie.
  const post = (path, origin, data) => page.request.post(`/admin/${path}`, { headers: { origin }, data });
  for (const [path, data] of [
    [`players/${target.name}/ban`, {}],
    ["sign-in", { name: "grace", password: PASSWORD }],
  ]) {
    assert.equal((await (await post(path, node.url, data)).json()).code, "foreign_origin");
  }
  assert.deepEqual(await entriesOn(target), []);
  assert.equal((await post(`players/${target.name}/ban`, node.ops, {})).status(), 204);
});

test("a link leads through the sign-in, and a session that ends loses neither the place nor the typing", async (t) => {
  const target = await newAccount(node, "ada");
  await newStaff(node, "ken", "moderator");
  const page = await openConsole(t, node, `/players/${target.name}`, { expected });
  await enterCredentials(page, "ken");
  await press(page, "Ban…");
  await fillIn(page, { Reason: "Half a thought" });
  await page.context().clearCookies();
  await answer(page, "Ban player");
  await sees(page, "Your session has ended");
  await enterCredentials(page, "ken");
  await press(page, "Ban…");
  assert.equal(await page.getByLabel("Reason").inputValue(), "Half a thought");

  const tab = await newTab(page, "/console/bans");
  await press(tab, "Sign out");
  await onScreen(page, "Sign in");
  assert.ok(!(await page.content()).includes(target.name));
  await enterCredentials(tab, "ken");
  await onScreen(page, target.name);
  await node.admin("players/ken/role", { role: null }, "PUT");
  await press(page, "Reports");
  await onScreen(page, "Sign in");
});

test("a moderator is offered only what a moderator may do, from the moment of a demotion", async (t) => {
  const me = await newStaff(node, "dennis", "admin");
  const other = await connect(node, await newAccount(node, "ada"));
  const own = await win(await connect(node, me), other);
  await node.api("reports", { token: other.token, body: { player: me.name, reason: "other" } });
  const page = await openConsole(t, node, `/players/${other.name}`, { staff: me, expected });
  await press(page, "Reset password…");
  await node.admin("players/dennis/role", { role: "moderator" }, "PUT");
  await fillIn(page, { Reason: "Too late" });
  await answer(page, "Reset password");
  await control(page, "Reset password…").waitFor({ state: "detached" });
  assert.deepEqual(await buttonsOf(page), ["Ban…", "Rename…", "Delete…", "Analyse play"]);
  assert.equal(await control(page, "Outage").count(), 0);
  await press(page, "Notice");
  await onScreen(page, "Notice");
  assert.equal(await page.getByRole("radio").count(), 0);

  await node.admin("notice", { text: "Paused", pause_matches: true }, "PUT");
  t.after(() => node.admin("notice", {}, "DELETE"));
  for (const [path, heading, buttons] of [
    ["players/dennis", "dennis", ["Analyse play"]],
    [`matches/${own}`, "against", []],
    ["staff", "Staff", []],
    ["notice", "Notice", []],
    ["outage", "For admins only", []],
  ]) {
    await page.evaluate((url) => {
      history.pushState(null, "", url);
      dispatchEvent(new PopStateEvent("popstate"));
    }, `/console/${path}`);
    await onScreen(page, heading);
    assert.deepEqual(await buttonsOf(page), buttons, path);
  }
});

test("a change that fails keeps its text, and one that is pressed twice is made once", async (t) => {
  const target = await newAccount(node, "ada");
  const page = await openConsole(t, node, `/players/${target.name}`, { staff, expected });
  await page.route("**/ban", (route) => route.abort(), { times: 1 });
  await change(page, "Ban…", { Reason: "Typed once" }, "Ban player");
  await sees(page, /cannot be reached.*may or may not have been made/);
  await page.route("**/ban", (route) => route.fulfill({ status: 503, body: "" }), { times: 1 });
  await answer(page, "Ban player");
  await sees(page, "The node or its store is unavailable");

  let sent = 0;
  page.on("request", (request) => request.url().endsWith("/ban") && sent++);
  const held = await holdBack(page, "**/ban");
  await page.getByLabel("Reason").press("Enter");
  await held.arrived;
  await page.keyboard.press("Enter");
  await control(page, "Ban player").dblclick({ force: true });
  held.release();
  await told(page, "Banned");
  assert.equal(sent, 1);
  assert.deepEqual(
    (await entriesOn(target)).map(({ reason }) => reason),
    ["Typed once"],
  );
});

test("a screen that cannot be read offers to try again, and a late answer does not draw over a newer one", async (t) => {
  const page = await openConsole(t, node, "", { staff, expected, prepare: (page) => page.clock.install() });
  await onScreen(page, "Overview");
  await page.context().setOffline(true);
  await page.clock.fastForward(5000);
  await sees(page, "These figures are out of date");
  await press(page, "Bans");
  await sees(page, "Cannot show this page");
  await inspect(page, "failure");
  await page.context().setOffline(false);
  await press(page, "Try again");
  await onScreen(page, "Bans");

  const held = await holdBack(page, "**/admin/staff");
  await press(page, "Staff");
  await held.arrived;
  await search(page, "nobody");
  await sees(page, "Nothing found");
  const finished = page.waitForEvent("requestfinished", (request) => request.url().endsWith("/admin/staff"));
  held.release();
  await finished;
  // A further round trip, after which the late answer has been handled.
  await page.evaluate(() => fetch("/healthz").then((response) => response.text()));
  assert.equal(await page.locator("h1").textContent(), "Search");
});
