// The site's own name and links.
import assert from "node:assert/strict";
import { test } from "node:test";
import { invitationFrom } from "./harness/accounts.js";
import { control, NETWORK_ERRORS, press, sees, SMALL_PHONE, visit } from "./harness/browser.js";
import { inspect } from "./harness/inspect.js";
import { assertFits } from "./harness/layout.js";
import { connect, enterCredentials, newAccount, signUp } from "./harness/players.js";
import { startNode } from "./harness/processes.js";

const NAME = `<b>"W&W"</b>`.padEnd(40, "W");
const LINKS = {
  Contact: "mailto:staff@example.invalid",
  Terms: "https://example.invalid/terms?a=1&b=2",
  Privacy: "https://example.invalid/privacy",
};
const settings = Object.fromEntries(Object.entries(LINKS).map(([name, url]) => [`site.${name}_url`, url]));
const [node, plain] = await Promise.all([
  startNode({ settings: { ...settings, "site.name": NAME } }),
  startNode({ settings: { "accounts.guests": false } }),
]);

async function linksIn(page, part) {
  await page.locator(`${part} a`).first().waitFor();
  const pairs = await page.locator(`${part} a`).evaluateAll((links) => links.map((a) => [a.textContent, a.href]));
  return Object.fromEntries(pairs);
}

test("the longest name fits, and the links are in the footer and at every sign-up, but not beside a board", async (t) => {
  const page = await visit(t, node, "/");
  await sees(page, "in a match");
  assert.equal(await page.title(), NAME);
  assert.equal(await page.locator(".brand").innerText(), NAME);
  const manifest = await page.locator("link[rel=manifest]").getAttribute("href");
  assert.equal((await (await fetch(node.url + manifest)).json()).name, NAME);
  assert.deepEqual(await linksIn(page, "#footer"), LINKS);
  for (const viewport of [{ width: 1280, height: 800 }, { width: 730, height: 800 }, SMALL_PHONE.viewport]) {
    await page.setViewportSize(viewport);
    await assertFits(page, `Home at ${viewport.width} px`);
    assert.ok((await page.locator("#header").boundingBox()).height <= 56, "the header is one row");
  }

  await press(page, "Sign in");
  await sees(page, `Welcome to ${NAME}`);
  await inspect(page, "site-sign-in");

  const host = await connect(node, await newAccount(node, "ada"));
  const invitation = await invitationFrom(host);
  for (const path of ["/sign-up", "/friend", invitation]) {
    await page.goto(path);
    assert.deepEqual(await linksIn(page, "main .site-links"), LINKS, path);
  }
  assert.equal(await page.title(), `${host.name} invites you to play · ${NAME}`);
  assert.match(await page.locator("meta[property='og:title']").getAttribute("content"), new RegExp(host.name));
  await inspect(page, "site-invitation");
  await press(page, "Play as a guest");
  await sees(page, /Friendly match/);
  assert.ok(await page.locator("#footer").isHidden());
});

test("a site without links has no footer, and one without guests asks for an account", async (t) => {
  const page = await visit(t, plain, await invitationFrom(await connect(plain, await newAccount(plain, "ada"))));
  await control(page, "Sign up and play").waitFor();
  assert.equal(await control(page, "Play as a guest").count(), 0);
  await page.goto("/friend");
  await sees(page, "Welcome");
  assert.equal(await page.title(), "Sign in · Barricade");
  assert.equal(await page.locator(".site-links").filter({ visible: true }).count(), 0);
});

test("password sign-in and Account work on a node that knows nothing of the site's ways in", async (t) => {
  await signUp(plain, "veteran");
  const json = { code: "not_found", message: "No such route." };
  const prepare = (page) => page.route(/api\/v1\/(site|me\/account)/, (route) => route.fulfill({ status: 404, json }));
  const page = await visit(t, plain, "/account", { prepare, expected: NETWORK_ERRORS });
  await enterCredentials(page, "veteran");
  await control(page, "Change password").waitFor();
  assert.equal(await control(page, "Download my data").count(), 0);
});
