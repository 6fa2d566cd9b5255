// Nodes with staff, and a browser at their console.
import assert from "node:assert/strict";
import { join } from "node:path";
import axe from "axe-core";
import { answer, press, visit } from "./browser.js";
import { PASSWORD, signUp } from "./players.js";
import { startNode } from "./processes.js";

export const OPS_TOKEN = "console-tests-operations-token";

/** As `startNode`, with an `admin` that takes any method. */
export async function startOpsNode({ settings, ...options } = {}) {
  const all = { "ops.token": OPS_TOKEN, "matchmaking.wave_ms": 20, "limits.messages_per_sec": 1000, ...settings };
  const node = await startNode({ ...options, settings: all });
  async function admin(path, body, method = body ? "POST" : "GET") {
    const headers = { "content-type": "application/json", authorization: `Bearer ${OPS_TOKEN}` };
    const response = await fetch(`${node.ops}/admin/${path}`, { method, headers, body: body && JSON.stringify(body) });
    const text = await response.text();
    assert.ok(response.ok, `${path} answered ${response.status}: ${text}`);
    return text && JSON.parse(text);
  }
  return { ...node, admin };
}

/** A member of staff, with their player's `token` and their `staffToken`. */
export async function newStaff(node, name, role) {
  const account = await signUp(node, name);
  await node.admin(`players/${name}/role`, { role }, "PUT");
  return { ...account, staffToken: (await node.admin("sign-in", { name, password: PASSWORD })).token };
}

/** Opens `/console` + `path`, signed in if there is `staff`. */
export function openConsole(t, node, path, { staff, prepare, ...options } = {}) {
  async function withCookie(page) {
    const cookie = { name: "barricade_staff", value: staff?.staffToken, domain: "127.0.0.1", path: "/admin" };
    if (staff) await page.context().addCookies([cookie]);
    await prepare?.(page);
  }
  return visit(t, { url: node.ops }, `/console${path}`, { ...options, prepare: withCookie });
}

/** Waits until the screen with this heading is drawn. */
export const onScreen = (page, name) =>
  page.locator("main:not([aria-busy])").getByRole("heading", { level: 1, name }).waitFor();

/** Waits until the live region of results has the text, which is after the screen has been read again. */
export const told = (page, text) => page.locator("#outcome[role=status]").getByText(text).waitFor();

export async function search(page, text) {
  await page.getByRole("searchbox").fill(text);
  await page.keyboard.press("Enter");
}

export async function enterToken(page, token = OPS_TOKEN) {
  await page.getByLabel("Token").fill(token);
  await page.keyboard.press("Enter");
}

/** Fills in fields by the start of their labels. `true` picks a choice. */
export async function fillIn(scope, fields) {
  for (const [label, value] of Object.entries(fields)) {
    const input = scope.getByLabel(new RegExp(`^${label}`));
    await (value === true ? input.check() : input.fill(value));
  }
}

/** Opens a dialog, fills it in, and confirms it. */
export async function change(page, opener, fields, confirmation) {
  await press(page, opener);
  await fillIn(page.getByRole("dialog"), fields);
  await answer(page, confirmation);
}

export const focusedText = (page) => page.evaluate(() => document.activeElement.textContent);

/** Holds back the requests for `url`. Resolves, at the first, to the function that lets them go. */
export async function holdBack(page, url) {
  let release, arrive;
  const released = new Promise((resolve) => (release = resolve));
  const arrived = new Promise((resolve) => (arrive = resolve));
  await page.route(url, async (route) => {
    arrive();
    await released;
    await route.continue();
  });
  return { arrived, release };
}

/** Elements that leave the window or their own box. */
const overflowing = (page) =>
  page.evaluate((width) => {
    function overflows(element) {
      if (!element.checkVisibility() || element.matches("input, .sr-only *")) return false;
      if (getComputedStyle(element).clipPath !== "none") return false;
      const { left, right } = element.getBoundingClientRect();
      return (
        left < -1 || right > width + 1 || (element.clientWidth > 0 && element.scrollWidth > element.clientWidth + 1)
      );
    }
    return [...document.body.querySelectorAll(":not(svg *)")]
      .filter(overflows)
      .map((element) => `${element.localName}.${element.classList}: ${element.textContent.slice(0, 30)}`);
  }, page.viewportSize().width);

/** Checks what is on show with axe-core, and that it fits. With SCREENSHOTS set to a folder, it also saves a picture. */
export async function inspect(page, name) {
  const isDialog = (await page.locator("dialog[open]").count()) > 0;
  if (process.env.SCREENSHOTS) {
    const file = `console-${page.viewportSize().width}-${name}.png`;
    await page.screenshot({ path: join(process.env.SCREENSHOTS, file), fullPage: !isDialog });
  }
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate(
    (isDialog) => window.axe.run(isDialog ? "dialog" : document, { resultTypes: ["violations"] }),
    isDialog,
  );
  const findings = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
  assert.deepEqual([...findings, ...(await overflowing(page))], [], name);
}
