// Signing in through a real OpenID Connect provider, which sends the browser back to another node.
import assert from "node:assert/strict";
import { test } from "node:test";
import { playerOf, saveCode } from "./harness/accounts.js";
import { startBalancer } from "./harness/balancer.js";
import { answer, control, NETWORK_ERRORS, press, sees, SMALL_PHONE, visit } from "./harness/browser.js";
import { newStaff, openConsole } from "./harness/console.js";
import { inspect } from "./harness/inspect.js";
import { enterCredentials, PASSWORD, signUp } from "./harness/players.js";
import { startNode, startRedis } from "./harness/processes.js";
import { startProvider } from "./harness/provider.js";

const [redis, site] = await Promise.all([startRedis(), startBalancer()]);
const [work, school] = await Promise.all([
  startProvider(site.url),
  startProvider(site.url, { id: "school", label: "School" }),
]);
const settings = { ...work.settings, ...school.settings, "accounts.provider_timeout_ms": 1500 };
const [first, second, club] = await Promise.all([
  startNode({ redis, settings }),
  startNode({ redis, settings }),
  startNode({ redis, settings: { ...settings, "accounts.password_sign_up": false } }),
]);

function switchTo(node) {
  site.point(node);
  site.reset();
}

function open(t, path, { node = first, ...options } = {}) {
  switchTo(node);
  t.after(() => work.recover());
  return visit(t, site, path, { expected: NETWORK_ERRORS, others: [work, school], ...options });
}

/** Presses a button that leads to a provider, which asks who it is, having forgotten. */
async function leaveBy(page, button, pressIt = press) {
  await page.context().clearCookies({ domain: "localhost" });
  await pressIt(page, button);
  await page.getByLabel("Login").waitFor();
}

/** Signs in on the provider's page. The way back leads to `node`. */
async function comeBackAs(page, login, node = second) {
  switchTo(node);
  await page.getByLabel("Login").fill(login);
  await page.keyboard.press("Enter");
}

async function pickName(page, name) {
  await sees(page, "Pick a name");
  await control(page, "Sign in to it").waitFor();
  await page.getByLabel("Name").fill(name);
  await page.keyboard.press("Enter");
}

async function signOut(page) {
  switchTo(first);
  await page.context().clearCookies({ name: "barricade_token" });
  await page.goto("/sign-in?next=/ladder");
}

const linksOf = async (name) => (await first.admin(`players/${name}`)).providers.toSorted();

test("a first sign-in picks a name, the second goes straight in after a change of keys, and deletion asks again", async (t) => {
  await signUp(first, "taken");
  const page = await open(t, "/sign-up?next=/ladder", { device: SMALL_PHONE });
  await control(page, "Continue with School").waitFor();
  await inspect(page, "providers-sign-up");
  await leaveBy(page, "Continue with Work");
  await page.goBack();
  await leaveBy(page, "Continue with Work");
  await comeBackAs(page, "subject-1");
  await pickName(page, "taken");
  await page.locator("input[name=name][aria-invalid=true]").waitFor();
  assert.equal(page.url(), `${site.url}/sign-in/work`);
  await inspect(page, "pick-a-name");
  await page.reload();
  await pickName(page, "newcomer");
  await saveCode(page);
  await page.waitForURL("/ladder");

  await signOut(page);
  work.rotateKey();
  await leaveBy(page, "Continue with Work");
  await comeBackAs(page, "subject-1");
  await page.waitForURL("/ladder");
  await press(page, "newcomer");
  await press(page, "Account");
  await press(page, "Unlink Work");
  await sees(page, "This is your only way to sign in");
  assert.equal(await control(page, "Delete account").count(), 0);
  await inspect(page, "account-without-password");

  await leaveBy(page, "Confirm with Work");
  await comeBackAs(page, "somebody else", first);
  await sees(page, "That did not confirm you");
  await leaveBy(page, "Confirm with Work");
  await comeBackAs(page, "subject-1");
  await page.locator("button:focus", { hasText: "Delete account" }).waitFor();
  await press(page, "Delete account");
  await answer(page, "Delete for good");
  await sees(page, "Your account is deleted, newcomer.");
});

test("an account links a provider for its password, signs in with it and unlinks it, and no other can link it", async (t) => {
  const [account, other] = [await signUp(first, "linker"), await signUp(first, "latecomer")];
  const page = await open(t, "/account", { account });
  async function openAccount({ token }) {
    await page.context().addCookies([{ name: "barricade_token", value: token, url: site.url, httpOnly: true }]);
    await page.goto("/account");
  }
  async function link() {
    await press(page, "Link Work");
    await page.getByRole("dialog").getByLabel("Your password").fill(PASSWORD);
    await leaveBy(page, "Continue", answer);
    await comeBackAs(page, "subject-2");
  }
  await link();
  await sees(page, "Work is linked.");
  await control(page, "Unlink Work").waitFor();
  await inspect(page, "account-linked");

  await openAccount(other);
  await link();
  await sees(page, "Nothing was linked");
  assert.deepEqual(await linksOf("latecomer"), []);

  await signOut(page);
  await leaveBy(page, "Continue with Work");
  await comeBackAs(page, "subject-2");
  await control(page, "linker").waitFor();
  await page.goto("/account");
  await page.getByText("Forgot the current one?").click();
  await leaveBy(page, "Confirm with Work");
  await comeBackAs(page, "subject-2", first);
  await page.locator("input[name=new_password]:focus").fill("battery staple");
  await press(page, "Change password");
  await sees(page, "Your password is changed");

  // A token with no fresh sign-in behind it is asked for the password.
  const signIn = () => first.api("sign-in", { body: { name: "linker", password: "battery staple" } });
  const elsewhere = await signIn();
  await openAccount(await signIn());
  await press(page, "Unlink Work");
  await page.getByRole("dialog").getByLabel("Your password").fill("battery staple");
  await answer(page, "Unlink");
  await control(page, "Link Work").waitFor();
  await assert.rejects(first.api("me", elsewhere), /401/);
  assert.deepEqual(await linksOf("linker"), []);
});

test("a guest who signs up with a provider stays the same player, and confirms before linking another", async (t) => {
  const guest = await first.api("guest", { body: {} });
  const page = await open(t, "/sign-up?next=/account", { account: guest });
  await leaveBy(page, "Continue with School");
  await comeBackAs(page, "subject-3");
  await sees(page, `The matches that you played as ${guest.player.name} stay yours`);
  await pickName(page, "pupil");
  await saveCode(page);
  assert.equal((await playerOf(page)).id, guest.player.id);

  await press(page, "Link Work");
  await sees(page, "First sign in again");
  await inspect(page, "confirm-to-link");
  await leaveBy(page, "Confirm with School", answer);
  await comeBackAs(page, "subject-3", first);
  await page.getByRole("dialog", { name: "Link Work" }).waitFor();
  await leaveBy(page, "Continue", answer);
  await comeBackAs(page, "subject-3");
  await control(page, "Unlink Work").waitFor();
  assert.deepEqual(await linksOf("pupil"), ["school", "work"]);
  await page.getByLabel("New password").fill(PASSWORD);
  await press(page, "Set password");
  await control(page, "Change password").waitFor();
  await first.api("sign-in", { body: { name: "pupil", password: PASSWORD } });

  const staff = await newStaff(first, "grace", "moderator");
  await sees(await openConsole(t, first, "/players/pupil", { staff }), /school, work|work, school/);
});

test("a private club signs new people up only through a provider, and passwords still sign in", async (t) => {
  await signUp(first, "founder");
  const page = await open(t, "/sign-up?next=/account", { node: club });
  await control(page, "Continue with Work").waitFor();
  assert.equal(await page.locator("main input").count(), 0);
  await inspect(page, "club-sign-up");
  await leaveBy(page, "Continue with Work");
  await comeBackAs(page, "subject-4", club);
  await pickName(page, "employee");
  await sees(page, "Signed in as employee");
  assert.doesNotMatch(await page.locator("main").innerText(), /Password|Recovery code/);

  await press(page, "Sign out");
  await press(page, "Play a friend");
  await sees(page, "Welcome");
  await enterCredentials(page, "founder");
  await control(page, "founder").waitFor();
});

test("a wrong state, a replayed code and a cancelled sign-in each get a page that leads on", async (t) => {
  await signUp(first, "steady");
  const page = await open(t, "/sign-in?next=/ladder");
  /** Starts a sign-in, and gives the query with which the provider would send the browser back. */
  async function answerOfProvider() {
    const leaving = page.waitForRequest((request) => request.url().startsWith(work.url));
    await leaveBy(page, "Continue with Work");
    return work.signIn((await leaving).url(), "subject-5");
  }
  const returnWith = (query) => page.goto(`/sign-in/work?${new URLSearchParams(query)}`);
  async function seesRefusal() {
    await sees(page, "You are not signed in");
    assert.equal(await playerOf(page), null);
  }
  const used = await answerOfProvider();
  await returnWith({ ...used, state: "wrong" });
  await seesRefusal();

  const spent = await answerOfProvider();
  await returnWith(spent);
  await sees(page, "Pick a name");
  await returnWith(spent);
  await seesRefusal();
  await returnWith({ ...(await answerOfProvider()), code: spent.code });
  await seesRefusal();

  await leaveBy(page, "Continue with Work");
  await press(page, "Cancel");
  await seesRefusal();
  const reason = await page.locator("main").innerText();
  assert.match(reason, /cancel/i);
  await page.reload();
  await seesRefusal();
  assert.equal(await page.locator("main").innerText(), reason);
  await press(page, "Sign in another way");
  await enterCredentials(page, "steady");
  await page.waitForURL("/ladder");
});

test("a provider that is down or hangs gets a clear page, and never holds up a password", async (t) => {
  await signUp(first, "patient");
  const page = await open(t, "/sign-in?next=/ladder", { device: SMALL_PHONE });
  for (const fault of ["goDown", "hang"]) {
    work.recover();
    await leaveBy(page, "Continue with Work");
    work[fault]("/token");
    await comeBackAs(page, "subject-6");
    if (fault === "hang") await sees(page, "Checking with Work");
    await sees(page, "Work is not answering");
  }
  await inspect(page, "provider-down");

  await press(page, "Sign in another way");
  await sees(page, "Welcome");
  work.goDown();
  await press(page, "Continue with Work");
  await page.getByRole("alert").getByText("Work").waitFor();

  // Playwright waits for a page that is on its way, so what follows the press is done by keys.
  work.hang("/auth");
  await page.getByLabel("Name").fill("patient");
  await page.getByLabel("Password").fill(PASSWORD);
  const isToProvider = (request) => request.url().startsWith(work.url);
  const [leaving, stopped] = ["request", "requestfailed"].map((event) => page.waitForEvent(event, isToProvider));
  await control(page, "Continue with Work").press("Enter", { noWaitAfter: true });
  await leaving;
  // Past School and the link, to the button.
  for (const key of ["Shift+Tab", "Shift+Tab", "Shift+Tab", "Enter"]) await page.keyboard.press(key);
  await stopped;
  await page.waitForURL("/ladder");
  await control(page, "patient").waitFor();
});
