// Recovery codes, a change of name, one's own data, and signing out everywhere.
import assert from "node:assert/strict";
import { test } from "node:test";
import { downloaded, loseAnswer, saveCode, shownCode } from "./harness/accounts.js";
import { answer, control, lacks, NETWORK_ERRORS, newTab, press, sees, SMALL_PHONE, visit } from "./harness/browser.js";
import { inspect } from "./harness/inspect.js";
import { connect, enterCredentials, member, online, pair, PASSWORD, signUp, win } from "./harness/players.js";
import { startNode } from "./harness/processes.js";

const node = await startNode({ settings: { "matchmaking.wave_ms": 20, "limits.exports_per_hour": 1 } });
const expected = NETWORK_ERRORS;
const signIn = (name, password = PASSWORD) => node.api("sign-in", { body: { name, password } });
const recover = (name, code) => node.api("recover", { body: { name, recovery_code: code, new_password: PASSWORD } });
const kept = (page) => page.evaluate(() => JSON.stringify([{ ...localStorage }, { ...sessionStorage }]));

test("a new recovery code can be copied and downloaded, and outlasts a reload, Back and a match until it is saved", async (t) => {
  const permissions = ["clipboard-read", "clipboard-write"];
  const page = await visit(t, node, "/ladder", { device: SMALL_PHONE, permissions });
  await sees(page, "First place is free");
  await press(page, "Sign in");
  await press(page, "I am new");
  await sees(page, "Join the race");
  await enterCredentials(page, "careful");
  const code = await shownCode(page);
  await inspect(page, "recovery-code");
  await press(page, "Copy");
  await sees(page, "Recovery code copied");
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), code);
  const file = await downloaded(page, "Download");
  assert.match(file.name, /careful\.txt$/);
  assert.ok(file.text.includes(`Name: careful\nCode: ${code}\n`), file.text);

  await page.reload();
  assert.equal(await shownCode(page), code);
  await page.goBack();
  await sees(page, "Save your recovery code");
  await page.goForward();
  assert.equal(await shownCode(page), code);

  await online(page);
  const rival = await member(node, "bob");
  await pair(await connect(node, await signIn("careful")), rival);
  await sees(page, "Ranked match");
  await inspect(page, "code-behind-match");
  await press(page, "Show the code");
  assert.equal(await saveCode(page), code);
  await sees(page, "Ranked match");
  await lacks(page, "Save your recovery code");
  assert.ok(!(await kept(page)).includes(code), "the browser keeps no saved code");
  rival.resign();
  await page.goto("/account/recovery-code?next=/ladder");
  await page.waitForURL("/ladder");
});

test("a forgotten password is replaced by the code, typed loosely, even if the answer is lost", async (t) => {
  const old = await node.api("sign-up", { body: { name: "forgetful", password: "long forgotten" } });
  const page = await visit(t, node, "/sign-in?next=/ladder", { device: SMALL_PHONE, expected });
  await page.getByLabel("Name").fill("forgetful");
  await press(page, "Forgot your password?");
  await page.getByLabel("Recovery code").fill("AAAA-AAAA-AAAA-AAAA-AAAA");
  await page.getByLabel("New password").fill(PASSWORD);
  await page.keyboard.press("Enter");
  await page.locator("input[name=recovery_code][aria-invalid=true]:focus").waitFor();
  await inspect(page, "recover");

  await page.getByLabel("Recovery code").fill(` ${old.recovery_code.toLowerCase().replaceAll("-", " ")}`);
  await loseAnswer(page, "recover");
  await press(page, "Set the new password");
  await sees(page, "No answer came");
  await press(page, "Set the new password");
  const code = await saveCode(page);
  await page.waitForURL("/ladder");
  await control(page, "forgetful").waitFor();
  await assert.rejects(node.api("me", old), /401/);
  await assert.rejects(recover("forgetful", old.recovery_code), /401/);
  assert.equal((await recover("forgetful", code)).player.name, "forgetful");
});

test("Account makes a code for the password, and only the newest stays on show in any tab", async (t) => {
  await signUp(node, "codeless");
  await node.admin("players/codeless/password", { password: PASSWORD, reason: "Locked out" });
  const page = await visit(t, node, "/account", { account: await signIn("codeless"), device: SMALL_PHONE, expected });
  async function makeCode(tab, password) {
    await tab.getByRole("dialog").getByLabel("Your password").fill(password);
    await answer(tab, "Make it");
  }
  await sees(page, "You have none");
  await inspect(page, "account");
  await press(page, "Make a code");
  await makeCode(page, "not the password");
  await sees(page, "Wrong password.");
  await inspect(page, "account-new-code");
  await makeCode(page, PASSWORD);
  const first = await shownCode(page);

  const tab = await newTab(page, "/account");
  await sees(tab, "Yours was made on");
  await press(tab, "Make a new code");
  await makeCode(tab, PASSWORD);
  const second = await shownCode(tab);
  await page.waitForURL("/account");
  assert.ok(!(await kept(page)).includes(first));

  await page.bringToFront();
  await press(page, "Sign out");
  await sees(tab, "Your sign-in has ended");
  assert.ok(!(await kept(tab)).includes(second), "a sign-out leaves no code behind");
  await assert.rejects(recover("codeless", first), /401/);
  assert.equal((await recover("codeless", second)).player.name, "codeless");
});

test("a player changes their name once, downloads their data, and signs out everywhere", async (t) => {
  const [me, rival] = [await member(node, "ada"), await member(node, "bob")];
  const match = await win(me, rival);
  const page = await visit(t, node, "/account", { account: me, expected });
  const profile = await newTab(page, `/player/${me.name}`);
  await online(profile);
  await page.bringToFront();
  await sees(page, "You can change it once in 30 days. The old one is held for as long");
  for (const name of [rival.name, "lovelace"]) {
    await page.getByLabel("New name").fill(name);
    await press(page, "Change name");
    await answer(page, "Change it");
    if (name === rival.name) await page.locator("input[name=new_name][aria-invalid=true]").waitFor();
  }
  await sees(page, "Signed in as lovelace");
  await sees(page, "The next change is possible from");
  await profile.waitForURL("/player/lovelace");

  await page.route("**/api/v1/me/export*", (route) => route.abort("connectionreset"), { times: 1 });
  await press(page, "Download my data");
  await sees(page, "The download broke off");
  const file = await downloaded(page, "Download my data");
  assert.match(file.name, /lovelace\.json$/);
  assert.ok(JSON.stringify(JSON.parse(file.text)).includes(match));
  await press(page, "Download my data");
  await page
    .getByRole("alert")
    .getByText(/Try again in/)
    .waitFor();

  const elsewhere = await signIn("lovelace");
  await press(page, "Sign out everywhere");
  await answer(page, "Sign out everywhere");
  await page.waitForURL("/");
  await control(profile, "Sign in").waitFor();
  for (const account of [me, elsewhere]) await assert.rejects(node.api("me", account), /401/);
});
