// One Chromium for a test file. Each test gets fresh profiles, and fails on any console error it did not expect.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { after } from "node:test";
import { chromium } from "playwright-core";
import { DOUBLE_PRESS_MS } from "../../../web/shell/double-press.js";
import { PATIENCE_MS, stopProcesses } from "./processes.js";

export const DESK = { viewport: { width: 1280, height: 800 } };
export const PHONE = { viewport: { width: 375, height: 667 }, hasTouch: true, isMobile: true };
export const SMALL_PHONE = { ...PHONE, viewport: { width: 320, height: 568 } };
/** What Chromium itself logs when a request or a socket fails. */
export const NETWORK_ERRORS = /Failed to load resource|WebSocket connection to/;

// Pages that Chromium would load for itself in every new profile, then what Playwright's own list turns off.
const UNWANTED = [
  "WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,SpareRendererForSitePerProcess",
  "PaintHolding,HttpsUpgrades,MediaRouter,OptimizationHints,NetworkTimeServiceQuerying,AimEnabled,PreconnectToSearch",
];

let launched;

function launch() {
  const places = process.env.PATH.split(delimiter).flatMap((folder) =>
    ["chromium", "chromium-browser", "google-chrome"].map((name) => join(folder, name)),
  );
  const executablePath = places.find(existsSync);
  assert.ok(executablePath, "These tests need chromium on PATH.");
  return chromium.launch({
    executablePath,
    args: ["--disable-gpu", "--disable-quic", `--disable-features=${UNWANTED}`],
  });
}

after(async () => {
  await (await launched)?.close();
  await stopProcesses();
});

/** Opens `path` of `site` in a new profile, signed in if there is an `account`. It may ask only `site` and `others`. */
export async function visit(
  t,
  site,
  path,
  { account, device = DESK, expected, prepare, others = [], ...options } = {},
) {
  const browser = await (launched ??= launch());
  const context = await browser.newContext({ baseURL: site.url, reducedMotion: "reduce", ...device, ...options });
  context.setDefaultTimeout(PATIENCE_MS);
  // Keeping every file costs each profile a second, so only the tests of the service worker have one.
  if (!options.serviceWorkers) await context.addInitScript(() => delete Navigator.prototype.serviceWorker);
  const problems = [];
  context.on("weberror", (error) => problems.push(error.error().stack));
  context.on("console", (message) => {
    if (message.type() === "error" && !expected?.test(message.text())) problems.push(message.text());
  });
  const isAllowed = (url) => [site, ...others].some((each) => url.startsWith(each.url));
  context.on("request", (request) => isAllowed(request.url()) || problems.push(`Asked for ${request.url()}`));
  t.after(async () => {
    await context.close();
    assert.deepEqual(problems, []);
  });
  if (account)
    await context.addCookies([{ name: "barricade_token", value: account.token, url: site.url, httpOnly: true }]);
  const page = await context.newPage();
  await prepare?.(page);
  await page.goto(path);
  return page;
}

/** Opens `path` in another tab of the same profile. */
export async function newTab(page, path) {
  const tab = await page.context().newPage();
  await tab.goto(path);
  return tab;
}

/** Waits until the text is on show. Speech for screen readers does not count. */
export const sees = (page, text) =>
  page.locator("main, #notices, #banners, #header, dialog").getByText(text).filter({ visible: true }).first().waitFor();

/** Waits until screen readers have been told the text. */
export const hears = (page, text) => page.locator("#announcer").getByText(text).first().waitFor({ state: "attached" });

export const control = (page, name) =>
  page.getByRole("button", { name, exact: true }).or(page.getByRole("link", { name, exact: true }));

const lastPresses = new WeakMap();

/** A test is quicker than a person, and the page would take two presses in one place for a double click. */
async function pressOnce(page, locator) {
  let box = await locator.boundingBox();
  // Scrolling brings one control after another to the same place.
  if (box && (box.y < 0 || box.y + box.height > page.viewportSize().height)) {
    await locator.evaluate((element) => element.scrollIntoViewIfNeeded());
    box = await locator.boundingBox();
  }
  const middle = box && [box.x + box.width / 2, box.y + box.height / 2];
  const last = lastPresses.get(page);
  if (middle && last?.middle?.every((at, axis) => Math.abs(at - middle[axis]) < 10))
    await sleep(Math.max(0, last.at + DOUBLE_PRESS_MS - Date.now()));
  await locator.click();
  lastPresses.set(page, { middle, at: Date.now() });
}

export const press = (page, name) => pressOnce(page, control(page, name).last());

/** Presses a button of the open dialog. */
export const answer = (page, name) => pressOnce(page, page.getByRole("dialog").getByRole("button", { name }));

/** Waits until the control takes presses, and gives its middle. */
export async function placeOf(locator) {
  // Playwright would scroll about while the control is held.
  const element = await locator.elementHandle();
  await locator.page().waitForFunction((element) => getComputedStyle(element).pointerEvents !== "none", element);
  await locator.click({ trial: true });
  const { x, y, width, height } = await locator.boundingBox();
  return [x + width / 2, y + height / 2];
}

/** Waits until the text is nowhere on show. */
export const lacks = (page, text) =>
  page
    .locator("main, #notices, #banners")
    .getByText(text)
    .filter({ visible: true })
    .first()
    .waitFor({ state: "detached" });

/** The hash of the build that the page runs. */
export const buildOf = (page) => page.evaluate(() => document.querySelector("[type=module]").src.split("/").at(-2));
