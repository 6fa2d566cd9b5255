// A page in Firefox or WebKit, used with real pointer and key input. A test fails on any uncaught error of the page.
import assert from "node:assert/strict";
import { error, Key } from "selenium-webdriver";
import { pointOf } from "./board.js";
import { launch } from "./drivers.js";
import { until } from "./processes.js";

/** Firefox logs a failed socket as an error of the script that dialled it. */
const SOCKET_ERRORS = /(connection to|server at) ws:/;
/** The driver made no click: the control was drawn again meanwhile, or takes no presses for the moment. */
const NOT_YET = [
  error.StaleElementReferenceError,
  error.ElementClickInterceptedError,
  error.ElementNotInteractableError,
];

/** Runs in the page. WebKit's driver has no log, and cannot run this before the page has loaded. */
function recordProblems() {
  const problems = (window.testProblems = []);
  addEventListener("error", ({ message, filename, lineno }) => problems.push(`${message} at ${filename}:${lineno}`));
  addEventListener("unhandledrejection", ({ reason }) => problems.push(`${reason}\n${reason?.stack}`));
  addEventListener("securitypolicyviolation", ({ violatedDirective }) => problems.push(`Broke ${violatedDirective}`));
  console.error = (...parts) => problems.push(parts.join(" "));
}

/** Runs in the page: the last element on show that holds the text, or with `exact`, only the text. */
function lastShown(selector, text, exact) {
  const fits = (shown) => (exact ? shown === text : shown.includes(text));
  return [...document.querySelectorAll(selector)].findLast(
    (element) => element.checkVisibility() && fits((element.innerText ?? element.textContent).trim()),
  );
}

/** Opens `path` of `site`, signed in if there is an `account`. Tests share a browser, so give each its own site. */
export async function open(t, browser, site, path, { account } = {}) {
  const { driver, log } = await launch(browser);
  const run = (script, ...args) => driver.executeScript(script, ...args);
  t.after(async () => {
    const problems = await run(() => window.testProblems ?? ["The page was reloaded, so its errors went unseen."]);
    // Cookies, unlike storage, are shared between ports.
    await driver.manage().deleteAllCookies();
    await driver.get("about:blank");
    // Firefox's log also covers loading and the Workers.
    const logged = log()
      .split("\n")
      .filter((line) => line.startsWith(`JavaScript error: ${site.url}/`) && !SOCKET_ERRORS.test(line));
    assert.deepEqual([...problems, ...logged], []);
  });
  if (account) {
    // WebDriver sets cookies only for the site on show.
    await driver.get(`${site.url}/api/v1/session`);
    await driver.manage().addCookie({ name: "barricade_token", value: account.token, httpOnly: true });
  }
  await driver.get(site.url + path);
  await run(recordProblems);

  const shown = (selector, text = "", exact = false) =>
    until(`${selector} to show "${text}"`, () => run(lastShown, selector, text, exact));
  const keys = (...keys) =>
    driver
      .actions({ async: true })
      .sendKeys(...keys)
      .perform();

  // In two steps: Firefox sends no event for a move to where the last one ended, even on another screen.
  const clickAt = ({ x, y }) =>
    driver
      .actions({ async: true })
      .move({ x: Math.round(x) + 1, y: Math.round(y), duration: 0 })
      .move({ x: Math.round(x), y: Math.round(y), duration: 0 })
      .press()
      .release()
      .perform();

  const press = (name, selector = "button, a") =>
    until(`a press on ${name}`, async () => {
      const element = await shown(selector, name, true);
      return element.click().then(
        () => true,
        (failure) =>
          assert.ok(
            NOT_YET.some((kind) => failure instanceof kind),
            failure,
          ),
      );
    });
  /** As much of a Playwright page as `pointOf` uses. */
  const scope = {
    locator: (selector) => ({ evaluate: async (script, arg) => run(script, await shown(selector), arg) }),
  };
  const texts = (selector) =>
    run((selector) => [...document.querySelectorAll(selector)].map((each) => each.textContent), selector);

  return {
    driver,
    run,
    shown,
    texts,
    press,
    sees: (text) => shown("main, #notices, #header, dialog", text),
    /** Waits until the action list holds exactly these. */
    listed: (actions) =>
      until(`the list ${actions}`, async () => String(await texts(".action-list button")) === String(actions)),
    async fill(label, text) {
      await press(label, "label");
      await keys(text);
    },
    async click(address) {
      await shown(".board.active");
      const point = await until(`the board to take a click on ${address}`, async () => {
        const point = await pointOf(scope, address);
        return (await run(({ x, y }) => Boolean(document.elementFromPoint(x, y)?.closest(".board")), point)) && point;
      });
      await clickAt(point);
    },
    async type(address) {
      await shown(".board.active");
      await keys(address, Key.RETURN);
    },
  };
}
