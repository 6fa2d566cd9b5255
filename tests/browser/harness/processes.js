// Real nodes and a real Redis on free loopback ports, ended with the test file that started them.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export const ROOT = resolve(import.meta.dirname, "../../..");
export const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 60_000);
const OPS_TOKEN = "browser-tests-operations-token";

const scratch = mkdtempSync(join(tmpdir(), "barricade-browser-"));
const children = new Set();
const redisByUrl = new Map();

export async function stopProcesses() {
  await Promise.all([...children].map((child) => end(child, "SIGKILL")));
}
process.on("exit", () => {
  for (const child of children) child.kill("SIGKILL");
  rmSync(scratch, { recursive: true, force: true });
});

async function end(child, signal) {
  if (!children.has(child)) return;
  child.kill(signal);
  await once(child, "exit");
}

/** Polls until `probe` gives something truthy, and returns that. */
export async function until(what, probe) {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(25)) {
    const found = await probe();
    if (found) return found;
  }
  throw new Error(`Gave up waiting for ${what}`);
}

/** Starts a program and waits for its standard output to match `ready`, if that is given. */
function launch(program, args, env, ready) {
  const child = spawn(program, args, { cwd: scratch, env: { ...process.env, ...env } });
  children.add(child);
  let [output, log] = ["", ""];
  child.stderr.on("data", (chunk) => (log = (log + chunk).slice(-4000)));
  return new Promise((resolve, reject) => {
    child.on("error", (error) => {
      children.delete(child);
      reject(new Error(`Cannot run ${program}: ${error.message}`));
    });
    child.on("exit", () => {
      children.delete(child);
      reject(new Error(`${program} ended early:\n${output}${log}`));
    });
    if (!ready) child.on("spawn", () => resolve({ child }));
    child.stdout.on("data", (chunk) => {
      const found = ready?.exec((output += chunk));
      if (found) resolve({ child, found });
    });
  });
}

export async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await new Promise((closed) => probe.close(closed));
  return port;
}

export async function startRedis() {
  const port = await freePort();
  const args = ["--port", port, "--bind", "127.0.0.1", "--save", ""];
  const url = `redis://127.0.0.1:${port}`;
  redisByUrl.set(url, (await launch("redis-server", args, {}, /Ready to accept/)).child);
  return url;
}

/** Stops a Redis of `startRedis` for as long as `task` runs. */
export async function whileStalled(redis, task) {
  redisByUrl.get(redis).kill("SIGSTOP");
  try {
    await task();
  } finally {
    redisByUrl.get(redis).kill("SIGCONT");
  }
}

/** The HAProxy file that compose.yaml ships, in front of two nodes. */
export async function startHaproxy(nodes) {
  const address = `127.0.0.1:${await freePort()}`;
  let text = readFileSync(join(ROOT, "config/compose/haproxy.cfg"), "utf8")
    .replace("bind :8080", `bind ${address}`)
    .replace("maxconn 8000", "maxconn 400")
    .replace(" resolvers default", "");
  nodes.forEach(({ url, ops }, index) => {
    text = text.replace(`node-${"ab"[index]}:8080 port 9464`, `${new URL(url).host} port ${new URL(ops).port}`);
  });
  const file = join(mkdtempSync(join(scratch, "haproxy-")), "haproxy.cfg");
  writeFileSync(file, text);
  await launch("haproxy", ["-db", "-f", file], {});
  const url = `http://${address}`;
  await until("HAProxy to listen", () => fetch(url).catch(() => null));
  return { url };
}

/**
 * `settings` are like `{"match.abandon_secs": 3}`. Without `redis`, the node has an embedded store of its own.
 * `release` is the folder of a released build, which runs with its own page.
 */
export async function startNode({ redis, settings = {}, webDir = join(ROOT, "web"), dataDir, release } = {}) {
  dataDir ??= mkdtempSync(join(scratch, "data-"));
  const env = release ? {} : { BARRICADE_WEB_DIR: webDir };
  for (const [key, value] of Object.entries({ "ops.token": OPS_TOKEN, "limits.per_ip": false, ...settings })) {
    env[`BARRICADE_${key.replaceAll(".", "__").toUpperCase()}`] = String(value);
  }
  const store = redis ? ["--redis-url", redis] : ["--data-dir", dataDir];
  const { child, found } = await launch(
    release ? join(release, "bin/barricade") : resolve(ROOT, process.env.BARRICADE_BIN ?? "target/debug/barricade"),
    ["serve", "--listen", "127.0.0.1:0", "--ops-listen", "127.0.0.1:0", ...store],
    env,
    /Barricade is at (\S+)\s+Operations are at (\S+)\n/,
  );
  const [, url, ops] = found;
  await until("the node to be ready", async () => (await fetch(`${ops}/readyz`)).ok);

  async function call(base, path, token, body, method = body ? "POST" : "GET") {
    const headers = { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) };
    const response = await fetch(base + path, { method, headers, body: body && JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${path} answered ${response.status}: ${text}`);
    return text && JSON.parse(text);
  }
  return {
    url,
    ops,
    dataDir,
    api: (path, { token, body } = {}) => call(url, `/api/v1/${path}`, token, body),
    admin: (path, body, method) => call(ops, `/admin/${path}`, OPS_TOKEN, body, method),
    kill: () => end(child, "SIGKILL"),
    drain: () => end(child, "SIGTERM"),
  };
}
