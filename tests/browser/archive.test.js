// With the archive away, a player's page keeps all that does not come from it.
import assert from "node:assert/strict";
import { once } from "node:events";
import { connect } from "node:net";
import { test } from "node:test";
import { NETWORK_ERRORS, sees, SMALL_PHONE, visit } from "./harness/browser.js";
import { change, inspect, newStaff, onScreen, openConsole, startOpsNode } from "./harness/console.js";
import { signUp } from "./harness/players.js";
import { freePort, startRedis } from "./harness/processes.js";

const redis = await startRedis();
const link = connect(Number(new URL(redis).port), "127.0.0.1");
async function tellRedis(command) {
  link.write(`${command}\r\n`);
  await once(link, "data");
}
link.unref();
// As once matches have left for a PostgreSQL that is now down.
const LINK = `SET barricade:{admin}:archive '{"id":"0000000000000","horizon":1}'`;
await tellRedis(LINK);
const node = await startOpsNode({ redis, settings: { "archive.url": `postgres://127.0.0.1:${await freePort()}/x` } });
const staff = await newStaff(node, "grace", "admin");

test("staff see that the archive is away, and can still ban", async (t) => {
  await signUp(node, "cheat");
  const page = await openConsole(t, node, "", { staff, device: SMALL_PHONE, expected: NETWORK_ERRORS });
  await sees(page, "Not answering");
  await inspect(page, "archive-overview");
  await page.goto(`${node.ops}/console/players/cheat`);
  await onScreen(page, "cheat");
  await sees(page, "It cannot be read right now.");
  await inspect(page, "archive-player");
  await change(page, "Ban…", { Reason: "An engine" }, "Ban");
  await sees(page, "Lift ban…");
  assert.equal((await node.admin("players/cheat")).ban.reason, "An engine");
});

test("a profile shows its scores, and its matches by itself once they can be read", async (t) => {
  const page = await visit(t, node, "/player/grace", { device: SMALL_PHONE, expected: NETWORK_ERRORS });
  await sees(page, "They cannot be shown right now. This page keeps trying.");
  await sees(page, "1200");
  await inspect(page, "archive-profile");
  await tellRedis("DEL barricade:{admin}:archive");
  t.after(() => tellRedis(LINK));
  await sees(page, "No finished matches yet.");
});
