// Starts real Firefox and WebKit under WebDriver, once for a test file, and ends them with it.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { after } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Capabilities, WebDriver } from "selenium-webdriver";
import { Executor, HttpClient } from "selenium-webdriver/http/index.js";
import { findFreePort } from "selenium-webdriver/net/portprober.js";
import { DESK } from "./browser.js";
import { PATIENCE_MS, until } from "./processes.js";

const home = mkdtempSync(join(tmpdir(), "barricade-drivers-"));
const children = new Set();
const launched = {};

/** A negative id names the whole process group. */
function endAll() {
  for (const child of children) {
    try {
      process.kill(-child.pid, child.endsOn);
    } catch (error) {
      if (error.code !== "ESRCH") throw error;
    }
  }
  children.clear();
}
after(endAll);
process.on("exit", () => {
  endAll();
  rmSync(home, { recursive: true, force: true, maxRetries: 5 });
});
// A signal would skip the handler above, and Ctrl-C does not reach other process groups.
for (const signal of ["SIGHUP", "SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

function find(program) {
  const places = process.env.PATH.split(delimiter).map((folder) => join(folder, program));
  return places.find(existsSync) ?? assert.fail(`These tests need ${program} on PATH: run scripts/test browser.`);
}

/** Starts a program in a process group of its own, so that whatever it starts ends with it. */
function start(program, args, { env, endsOn = "SIGKILL" }) {
  // The user's display, profiles, proxy and message bus are not inherited.
  const bare = { PATH: process.env.PATH, HOME: home, TMPDIR: home, DBUS_SESSION_BUS_ADDRESS: "disabled:" };
  const child = spawn(find(program), args, { cwd: home, env: { ...bare, ...env }, detached: true });
  children.add(Object.assign(child, { endsOn }));
  let log = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (log += chunk));
  return {
    log: () => log,
    ready: (probe) =>
      until(`${program} to start`, () => {
        assert.equal(child.exitCode ?? child.signalCode, null, `${program} ended early:\n${log}`);
        return probe(log);
      }),
  };
}

/** A server that resets every connection. */
export async function startDeadEnd() {
  const server = createServer((socket) => socket.resetAndDestroy());
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return { url: `http://127.0.0.1:${server.address().port}` };
}

/** So that nothing leaves the machine, even if a later release of a browser finds something new to fetch. */
const deadProxy = async () => new URL((await startDeadEnd()).url).host;

/** Given a driver that is already running, Selenium looks for no browser and downloads none. */
async function newSession(url, options) {
  const capabilities = new Capabilities({ timeouts: { pageLoad: PATIENCE_MS, script: PATIENCE_MS }, ...options });
  const driver = WebDriver.createSession(new Executor(new HttpClient(url)), capabilities);
  // WebKit's driver waits for ever for a browser that has crashed.
  const late = sleep(PATIENCE_MS, null, { ref: false }).then(() => assert.fail("The browser did not start."));
  await Promise.race([driver.manage().window().setRect(DESK.viewport), late]);
  return driver;
}

const LAUNCHERS = {
  async Firefox() {
    const binary = find("firefox-esr");
    const prefs = {
      // Automation turns off updates, telemetry and the other background requests, all but remote settings.
      "services.settings.server": "data:,#remote-settings-dummy/v1",
      // A fine pointer that hovers. Headless, Firefox reports none, and gets the styles for touch.
      "ui.primaryPointerCapabilities": 6,
      "ui.allPointerCapabilities": 6,
    };
    // Without this, a release build keeps its own server for remote settings.
    const env = { MOZ_REMOTE_SETTINGS_DEVTOOLS: "1" };
    const { log, ready } = start("geckodriver", ["--port=0"], { env });
    const [, host] = await ready((log) => /Listening on (\S+)\n/.exec(log));
    const dead = await deadProxy();
    const proxy = { proxyType: "manual", httpProxy: dead, sslProxy: dead, noProxy: ["127.0.0.1"] };
    const options = { proxy, "moz:firefoxOptions": { binary, prefs, args: ["--headless"] } };
    return { driver: await newSession(`http://${host}`, options), log };
  },

  // MiniBrowser, which the driver finds by itself, has no headless mode.
  async WebKit() {
    // Killed outright, Xvfb would leave its socket behind.
    const screen = start("Xvfb", "-displayfd 1 -nolisten tcp -screen 0 1400x1000x24".split(" "), { endsOn: "SIGTERM" });
    const [, display] = await screen.ready((log) => /^(\d+)\n/m.exec(log));
    const port = await findFreePort("127.0.0.1");
    const env = { DISPLAY: `:${display}`, NO_AT_BRIDGE: "1" };
    const { log, ready } = start("WebKitWebDriver", [`--port=${port}`], { env });
    const url = `http://127.0.0.1:${port}`;
    await ready(() => fetch(`${url}/status`).catch(() => null));
    // Given WebDriver's own `proxy` with `noProxy`, WebKitGTK 2.50 crashes in one start of 25.
    const args = ["--automation", `--proxy=http://${await deadProxy()}`, "--ignore-host=127.0.0.1"];
    return { driver: await newSession(url, { "webkitgtk:browserOptions": { args } }), log };
  },
};

export const BROWSERS = Object.keys(LAUNCHERS);

/** The browser's WebDriver session, and a function that gives all that it has logged. */
export const launch = (browser) => (launched[browser] ??= LAUNCHERS[browser]());
