// Orders of messages that a real network produces too rarely to wait for.
import assert from "node:assert/strict";
import { test } from "node:test";
import { backoff } from "../../web/net/socket.js";
import { LiveMatch } from "../../web/online/live-match.js";

const state = (actions, rest) => ({
  type: "state",
  match: "m",
  actions,
  version: actions.length,
  forfeit_in_ms: [null, null],
  result: null,
  ...rest,
});
const acted = (version, action) => ({ type: "acted", match: "m", version, action });
const refused = (code) => ({ type: "refused", match: "m", code, message: code });

function follow(t) {
  t.mock.timers.enable({ apis: ["setTimeout"] });
  const [sent, complaints] = [[], []];
  const live = new LiveMatch(state([]), 0, {
    send: (message) => sent.push(message),
    changed() {},
    refused: (reason) => complaints.push(reason),
  });
  live.handleMessage(state([]));
  return { live, sent, complaints };
}

test("an action is sent again after `unavailable`, until it is answered", (t) => {
  const { live, sent, complaints } = follow(t);
  live.act("e2");
  live.handleMessage(refused("unavailable"));
  t.mock.timers.tick(3000);
  live.handleMessage(acted(1, "e2"));
  t.mock.timers.tick(60_000);
  assert.deepEqual(sent, Array(2).fill({ type: "act", match: "m", version: 0, action: "e2" }));
  assert.deepEqual([live.actions, complaints], [["e2"], []]);
});

test("an action that was sent twice and stands draws no complaint", (t) => {
  const { live, complaints } = follow(t);
  live.act("e2");
  live.handleMessage(refused("stale_version"));
  live.handleMessage(state(["e2", "e8"]));
  assert.deepEqual([live.actions, live.pending, complaints], [["e2", "e8"], null, []]);
});

test("the late refusal of a repeat does not take back the next action", (t) => {
  const { live, complaints } = follow(t);
  live.act("e2");
  live.handleMessage(acted(1, "e2"));
  live.handleMessage(acted(2, "e8"));
  live.act("e3");
  live.handleMessage(refused("stale_version"));
  live.handleMessage(state(["e2", "e8"]));
  assert.deepEqual([live.actions, complaints], [["e2", "e8", "e3"], []]);
});

test("a refused action is taken back with the server's reason", (t) => {
  const { live, complaints } = follow(t);
  live.act("e2");
  live.handleMessage(refused("illegal_action"));
  assert.deepEqual([live.actions, complaints], [[], ["illegal_action"]]);
});

test("a cancel that lost to the pairing does not take back the first action", (t) => {
  const { live, complaints } = follow(t);
  live.act("e2");
  live.handleMessage(refused("already_playing"));
  assert.deepEqual([live.actions, complaints], [["e2"], []]);
});

test("an action that loses the race with the end of the match is taken back", (t) => {
  const { live, complaints } = follow(t);
  live.act("e2");
  live.handleMessage({ type: "ended", match: "m", result: { winner: 0 } });
  assert.deepEqual([live.actions, complaints], [[], ["e2 was taken back: the match had ended"]]);
});

test("a repeated version is ignored, and a gap asks for the position", (t) => {
  const { live, sent } = follow(t);
  live.handleMessage(acted(1, "e2"));
  live.handleMessage(acted(1, "e2"));
  live.handleMessage(acted(3, "e3"));
  assert.deepEqual([live.actions, sent], [["e2"], [{ type: "sync", match: "m" }]]);
});

test("a resignation made offline is sent after the next hello", (t) => {
  const { live, sent } = follow(t);
  live.resign();
  sent.length = 0;
  live.handleMessage({ type: "hello" });
  assert.deepEqual(
    sent.map(({ type }) => type),
    ["sync", "resign"],
  );
});

test("retries slow down to a limit, and are spread out", () => {
  const delays = (failures) => Array.from({ length: 50 }, () => backoff(failures));
  assert.ok(Math.max(...delays(0)) < Math.min(...delays(2)));
  assert.ok(Math.max(...delays(5000)) <= 8000);
  assert.ok(new Set(delays(3)).size > 1);
});
