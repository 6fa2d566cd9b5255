// Plays whole ranked matches with k6. Each iteration is one seat of one match: it queues, plays to the end,
// and checks the stored match against what it received. docs/load-testing.md lists the variables.
import { check } from "k6";
import exec from "k6/execution";
import http from "k6/http";
import { Counter, Rate, Trend } from "k6/metrics";
import ws from "k6/ws";

import { choose } from "./strategy.js";

/** @typedef {{id: string, seat: number, actions: string[]}} Game */

const urls = (__ENV.URLS ?? "http://127.0.0.1:8080").split(",").map((url) => url.trim().replace(/\/$/, ""));
const players = integerVariable("PLAYERS", 20, 2);
const matches = integerVariable("MATCHES", Math.ceil(players / 2) * 2, 1);
const thinkMs = integerVariable("THINK_MS", 200, 1);
const limitSecs = integerVariable("LIMIT_SECS", 600, 1);

const actionTime = new Trend("barricade_action_time", true);
const seatTime = new Trend("barricade_seat_time", true);
const refusals = new Counter("barricade_refusals");
const seatsPlayed = new Counter("barricade_seats_played");
const wonByGoal = new Rate("barricade_won_by_goal");

export const options = {
  // Shared iterations, so that the last player in the queue always has someone to meet.
  scenarios: {
    matches: {
      executor: "shared-iterations",
      vus: Math.min(players, 2 * matches),
      iterations: 2 * matches,
      maxDuration: `${limitSecs}s`,
      gracefulStop: "0s",
    },
  },
  setupTimeout: `${limitSecs}s`,
  summaryTrendStats: ["med", "p(90)", "p(99)", "max"],
  thresholds: {
    barricade_action_time: [`p(99)<${integerVariable("MAX_P99_MS", 250, 0)}`],
    barricade_seat_time: [`p(99)<${integerVariable("MAX_SEAT_P99_MS", 30000, 0)}`],
    barricade_refusals: ["count==0"],
    barricade_seats_played: [`count==${2 * matches}`],
    barricade_won_by_goal: ["rate==1"],
    checks: ["rate==1"],
    http_req_failed: ["rate==0"],
  },
};

/**
 * @param {string} name
 * @param {number} fallback
 * @param {number} least
 */
function integerVariable(name, fallback, least) {
  const value = Number(__ENV[name] ?? fallback);
  if (Number.isInteger(value) && value >= least) return value;
  throw new Error(`${name} must be a whole number of at least ${least}, not ${__ENV[name]}`);
}

/** Makes the accounts, and stops the test with the cause if it cannot. */
export function setup() {
  const { OPS_URL: ops, ADMIN_TOKEN: token } = __ENV;
  if (ops && !token) exec.test.abort("OPS_URL needs ADMIN_TOKEN, the nodes' ops.token");
  for (const url of urls) expectStatus(http.get(`${url}/api/v1/ladder?limit=1`), 200, `cannot play on ${url}`);
  const run = Math.random().toString(36).slice(2, 9);
  const headers = { "Content-Type": "application/json", ...(ops && { Authorization: `Bearer ${token}` }) };
  const url = ops ? `${ops}/admin/players` : `${urls[0]}/api/v1/sign-up`;
  return Array.from({ length: players }, (_, index) => {
    const account = { name: `k6-${run}-${index}`, ...(ops ? { rating: 1200 } : { password: crypto.randomUUID() }) };
    const response = http.post(url, JSON.stringify(account), { headers, jar: new http.CookieJar() });
    expectStatus(response, 201, `cannot make accounts at ${url}`);
    return String(response.json("token"));
  });
}

/**
 * @param {import("k6/http").Response} response
 * @param {number} status
 * @param {string} problem
 */
function expectStatus(response, status, problem) {
  if (response.status === status) return;
  const answer = `${response.status} ${String(response.body).slice(0, 200)}`;
  exec.test.abort(`${problem}: ${response.status === 0 ? response.error : answer}`);
}

/**
 * @param {string} url
 * @param {string} id
 * @returns {import("./strategy.js").Match}
 */
function read(url, id) {
  return JSON.parse(String(http.get(`${url}/api/v1/matches/${id}`, { tags: { name: "match" } }).body));
}

/** @param {string[]} tokens */
export default function playOneSeat(tokens) {
  const index = exec.vu.idInTest - 1;
  const url = urls[index % urls.length] ?? "";
  const headers = { Authorization: `Bearer ${tokens[index]}` };
  /** @type {Game | undefined} */
  let game;
  /** @type {{winner: number, reason: string} | undefined} */
  let result;
  let sentAt = 0;
  let scheduledVersion = -1;

  const response = ws.connect(`${url.replace("http", "ws")}/api/v1/ws`, { headers }, (socket) => {
    /** @param {object} message */
    const send = (message) => {
      sentAt = Date.now();
      socket.send(JSON.stringify(message));
    };

    /** @param {Game} game */
    const takeTurn = ({ id, seat, actions: { length: version } }) => {
      if (version % 2 !== seat || version === scheduledVersion) return;
      scheduledVersion = version;
      const act = () => {
        const match = read(url, id);
        if (match.turn === seat) send({ type: "act", match: id, version, action: choose(match, seat) });
      };
      socket.setTimeout(act, Math.ceil(thinkMs * (0.5 + Math.random())));
    };

    socket.on("message", (text) => {
      const message = JSON.parse(text);
      const ours = game?.id === message.match;
      if (message.type === "hello" && !message.match) send({ type: "queue" });
      else if (message.type === "unqueued" && !game) socket.send(JSON.stringify({ type: "queue" }));
      else if (message.type === "state" && (ours || !message.result)) {
        if (!game && sentAt) seatTime.add(Date.now() - sentAt);
        game = { id: message.match, seat: message.seat, actions: message.actions };
        if (message.result) result = message.result;
      } else if (message.type === "acted" && game && ours) {
        if (message.seat === game.seat) actionTime.add(Date.now() - sentAt);
        game.actions.push(message.action);
      } else if (message.type === "ended" && ours) result = message.result;
      else if (message.type === "refused" && message.code === "already_playing") {
        // The last match is still being settled. Jitter keeps the players from retrying in step.
        socket.setTimeout(() => game ?? send({ type: "queue" }), Math.ceil(100 + 200 * Math.random()));
      } else if (message.type === "refused") {
        refusals.add(1, { code: message.code });
        socket.close();
      }
      if (result) socket.close();
      else if (game) takeTurn(game);
    });
  });

  check(response, { "the socket opened": ({ status }) => status === 101 });
  wonByGoal.add(result?.reason === "goal");
  if (!game || !result) return;
  seatsPlayed.add(1);
  const heard = { actions: game.actions.join(" "), winner: result.winner };
  check(read(url, game.id), {
    "the store has the actions that were heard": ({ actions }) => actions.join(" ") === heard.actions,
    "the store has the same winner": (stored) => stored.result?.winner === heard.winner,
  });
}
