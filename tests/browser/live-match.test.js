// Orders of messages that a real network produces too rarely to wait for.
import assert from "node:assert/strict";
import { test } from "node:test";
import { backoff } from "../../web/net/retry.js";
import { Socket } from "../../web/net/socket.js";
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
const refused = (code, rest) => ({ type: "refused", match: "m", code, message: code, ...rest });

function mockClock(t) {
  t.mock.timers.enable({ apis: ["setTimeout", "Date"] });
  t.mock.method(performance, "now", () => Date.now());
}

function follow(t, seat = 0) {
  mockClock(t);
  const [sent, complaints] = [[], []];
  const live = new LiveMatch(state([]), seat, {
    send: (message) => sent.push(message),
    changed() {},
    refused: (reason) => complaints.push(reason),
  });
  live.handleMessage(state([]));
  return { live, sent, complaints };
}

/** Runs the mock clock until something is sent, and returns how far it ran. */
function msUntilSent(t, sent) {
  const [count, began] = [sent.length, Date.now()];
  while (sent.length === count && Date.now() - began < 60_000) t.mock.timers.tick(10);
  return Date.now() - began;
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

test("a resignation made offline is sent once the new socket has shown the position", (t) => {
  const { live, sent, complaints } = follow(t);
  live.act("e2");
  live.resign();
  sent.length = 0;
  live.handleMessage({ type: "hello" });
  assert.ok(!sent.some(({ type }) => type === "resign"));
  live.handleMessage(state(["e2", "e8"]));
  assert.deepEqual([sent.at(-1).type, complaints], ["resign", []]);
});

test("a resignation that the end of the match overtook is reported as dropped, and one that counted is not", (t) => {
  const { live, complaints } = follow(t);
  for (const winner of [1, 0]) {
    live.handleMessage(state([]));
    live.resign();
    live.handleMessage({ type: "ended", match: "m", result: { winner, reason: "resignation" } });
  }
  assert.deepEqual(complaints, ["Your resignation was dropped: the match had ended"]);
});

test("a refused action waits longer each time, never less than `retry_in_ms` and never more than 2 s", (t) => {
  const { live, sent } = follow(t);
  live.act("e2");
  const waits = Array.from({ length: 30 }, () => {
    live.handleMessage(refused("unavailable", { retry_in_ms: 500 }));
    return msUntilSent(t, sent);
  });
  const late = waits.slice(3);
  assert.ok(Math.min(...waits) >= 500 && waits[0] <= 700, String(waits));
  assert.ok(Math.min(...late) >= 1000 && Math.max(...late) <= 2000 && new Set(late).size > 1, String(waits));

  live.handleMessage(acted(1, "e2"));
  live.handleMessage(acted(2, "e8"));
  live.act("e3");
  live.handleMessage(refused("unavailable", { retry_in_ms: 500 }));
  assert.ok(msUntilSent(t, sent) <= 700, "the next action starts afresh");
});

test("an older node's refusal, which names no wait, is given a second", (t) => {
  const { live, sent } = follow(t);
  live.act("e2");
  live.handleMessage(refused("rate_limited"));
  const wait = msUntilSent(t, sent);
  assert.ok(wait >= 1000 && wait <= 1200, String(wait));
});

test("nothing hurries a refused request: not a gap, a new socket, a shorter refusal or another request", (t) => {
  const { live, sent } = follow(t);
  live.resync();
  live.handleMessage(refused("rate_limited", { retry_in_ms: 20_000 }));
  live.handleMessage(acted(5, "e5"));
  live.handleMessage({ type: "hello" });
  live.handleMessage(refused("unavailable", { retry_in_ms: 500 }));
  live.act("e2");
  live.handleMessage(acted(1, "e2"));
  const wait = msUntilSent(t, sent);
  assert.ok(wait >= 20_000 && wait <= 20_200, String(wait));
  assert.deepEqual(
    sent.map(({ type }) => type),
    ["sync", "act", "sync"],
  );
});

test("a later refusal that asks for longer puts the retry off", (t) => {
  const { live, sent } = follow(t);
  live.act("e2");
  live.handleMessage(refused("unavailable", { retry_in_ms: 500 }));
  t.mock.timers.tick(400);
  live.handleMessage(refused("unavailable", { retry_in_ms: 500 }));
  const wait = msUntilSent(t, sent);
  assert.ok(wait >= 500 && wait <= 700, String(wait));
});

test("a request that meets silence is repeated ever more slowly, until its screen is left", (t) => {
  const { live, sent } = follow(t);
  live.resign();
  const waits = Array.from({ length: 8 }, () => msUntilSent(t, sent));
  assert.ok(waits[0] >= 3000 && waits[0] <= 3200 && waits[7] >= 4000 && waits[7] <= 8000, String(waits));
  live.stop();
  t.mock.timers.tick(60_000);
  assert.equal(sent.length, 9);
});

test("a spectator watches again after a late refusal, once its wait is over", (t) => {
  const { live, sent } = follow(t, null);
  live.resync();
  live.handleMessage(state([]));
  live.handleMessage(refused("unavailable", { retry_in_ms: 500 }));
  const wait = msUntilSent(t, sent);
  assert.ok(wait >= 500 && wait <= 700, String(wait));
  assert.deepEqual(
    sent.map(({ type }) => type),
    ["watch", "watch"],
  );
});

test("a later `presence` or `idle` moves its countdown, forwards or back", (t) => {
  const { live } = follow(t);
  for (const forfeit_in_ms of [5000, 60_000, 2000]) {
    t.mock.timers.tick(3000);
    live.handleMessage({ type: "presence", match: "m", seat: 1, forfeit_in_ms });
    live.handleMessage({ type: "idle", match: "m", seat: 0, forfeit_in_ms });
    const deadline = performance.now() + forfeit_in_ms;
    assert.deepEqual([live.awayUntil, live.idleUntil], [[null, deadline], deadline]);
  }
});

test("a node that greets and then drops every socket is tried ever more slowly, until one lasts", async (t) => {
  mockClock(t);
  const made = [];
  const real = globalThis.WebSocket;
  t.after(() => (globalThis.WebSocket = real));
  globalThis.WebSocket = class {
    constructor() {
      made.push(this);
    }
    send() {}
    close() {}
  };
  const probes = [];
  new Socket("ws://node", { message() {}, stateChanged() {}, probe: async () => probes.push(Date.now()) }).open();
  const waits = [];
  for (const lastsMs of [100, 100, 100, 100, 100, 100, 6000]) {
    made.at(-1).onmessage({ data: '{"type":"hello"}' });
    t.mock.timers.tick(lastsMs);
    made.at(-1).onclose({ code: 1006 });
    waits.push(msUntilSent(t, probes));
    await new Promise(setImmediate);
  }
  assert.ok(waits[0] <= 400 && waits[5] >= 4000 && waits[6] <= 400, String(waits));
});

test("retries slow down to a limit, and are spread out", () => {
  const delays = (failures) => Array.from({ length: 50 }, () => backoff(failures));
  assert.ok(Math.max(...delays(0)) < Math.min(...delays(2)));
  assert.ok(Math.max(...delays(5000)) <= 8000);
  assert.ok(new Set(delays(3)).size > 1);
});

const waiting = (forfeit_in_ms) => ({ waiting: { nudge_after_ms: 120_000, nudge_in_ms: 0, forfeit_in_ms } });
const nudged = (forfeit_in_ms) => ({ type: "nudged", match: "m", seat: 0, forfeit_in_ms });
const answers = (sent) => sent.filter(({ type }) => type === "here").length;

function answering(t) {
  const following = follow(t);
  following.live.handleMessage(state([], waiting(90_000)));
  following.live.ask("here");
  return following;
}

test("an answer outlasts a fault that starts its nudge's countdown again", (t) => {
  const { live, sent } = answering(t);
  live.handleMessage(refused("unavailable"));
  live.handleMessage(nudged(500_000));
  msUntilSent(t, sent);
  assert.equal(answers(sent), 2);
});

test("an answer that met silence is sent again for the same nudge, and not for a later one", (t) => {
  const { live, sent } = answering(t);
  const silence = msUntilSent(t, sent);
  live.handleMessage(state([], waiting(90_000 - silence)));
  assert.equal(answers(sent), 2);
  t.mock.timers.tick(130_000);
  live.handleMessage(nudged(90_000));
  live.handleMessage(state([], waiting(90_000)));
  assert.deepEqual([answers(sent), live.asked], [2, null]);
});

test("a walk away that was pressed offline is dropped if the turn has changed", (t) => {
  const { live, sent } = follow(t, 1);
  live.ask("walk_away");
  sent.length = 0;
  live.handleMessage({ type: "hello", match: "m" });
  live.handleMessage(state(["e2", "e8"], waiting(null)));
  t.mock.timers.tick(60_000);
  assert.deepEqual(sent, [{ type: "sync", match: "m" }]);
});

test("the refusal of a nudge that crossed the opponent's action takes no action back", (t) => {
  const { live, complaints } = follow(t, 1);
  live.ask("nudge");
  live.handleMessage(acted(1, "e2"));
  live.act("e8");
  live.handleMessage(refused("not_your_turn"));
  assert.deepEqual([live.actions, complaints], [["e2", "e8"], []]);
});
