// Plays whole ranked matches with k6. Each iteration is one seat of one match: it queues, plays to the end,
// and checks the stored match against what it received. docs/load-testing.md lists the variables.
import { check, fail } from "k6";
import exec from "k6/execution";
import http from "k6/http";
import { Counter, Rate, Trend } from "k6/metrics";
import ws from "k6/ws";

import { pauseMs, withRetries } from "./retry.js";
import { choose } from "./strategy.js";

/** @typedef {{id: string, seat: number, actions: string[]}} Game */

const urls = (__ENV.URLS ?? "http://127.0.0.1:8080").split(",").map((url) => url.trim().replace(/\/$/, ""));
const players = integerVariable("PLAYERS", 20, 2);
const matches = integerVariable("MATCHES", Math.ceil(players / 2) * 2, 1);
const thinkMs = integerVariable("THINK_MS", 200, 1);
const limitSecs = integerVariable("LIMIT_SECS", 600, 1);

/** The refusals that time will cure. They are counted as refusals, and not as failed requests. */
const BUSY_STATUSES = [429, 503];
const BUSY_CODES = ["rate_limited", "unavailable"];
http.setResponseCallback(http.expectedStatuses({ min: 200, max: 399 }, ...BUSY_STATUSES));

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
    barricade_refusals: [`count<=${integerVariable("MAX_REFUSALS", 0, 0)}`],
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
  for (const url of urls) {
    const response = withRetries([503], () => http.get(`${url}/api/v1/ladder?limit=1`));
    expectStatus(response, 200, `cannot play on ${url}`);
  }
  const run = Math.random().toString(16).slice(2, 9);
  const headers = { "Content-Type": "application/json", ...(ops && { Authorization: `Bearer ${token}` }) };
  const url = ops ? `${ops}/admin/players` : `${urls[0]}/api/v1/sign-up`;
  return Array.from({ length: players }, (_, index) => {
    // An account may have been made despite a 503, so each try takes another name. A 429 would last an hour.
    const response = withRetries([503], (failures) => {
      const name = `k6-${run}${failures}-${index}`;
      const account = { name, ...(ops ? { rating: 1200 } : { password: crypto.randomUUID() }) };
      return http.post(url, JSON.stringify(account), { headers, jar: new http.CookieJar() });
    });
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
  const request = () => http.get(`${url}/api/v1/matches/${id}`, { tags: { name: "match" } });
  const response = withRetries(BUSY_STATUSES, request, countRefusal);
  if (response.status !== 200) fail(`cannot read match ${id}: ${response.error || response.status}`);
  return JSON.parse(String(response.body));
}

/** @param {string | number} code */
function countRefusal(code) {
  refusals.add(1, { code: String(code) });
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

  /** @param {import("k6/ws").Socket} socket */
  const play = (socket) => {
    /** @type {{text: string, failures: number} | undefined} */
    let request;

    /** @param {object} message */
    const send = (message) => {
      sentAt = Date.now();
      request = { text: JSON.stringify(message), failures: 0 };
      socket.send(request.text);
    };

    /**
     * Sends the last request again, unless it takes effect meanwhile.
     * @param {unknown} retryInMs
     */
    const retry = (retryInMs) => {
      const refused = request;
      if (!refused) return;
      const resend = () => request === refused && socket.send(refused.text);
      socket.setTimeout(resend, pauseMs(refused.failures++, retryInMs));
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
      else if (message.type === "unqueued" && !game) retry(0);
      else if (message.type === "state" && (ours || !message.result)) {
        if (!game && sentAt) seatTime.add(Date.now() - sentAt);
        if (!game || message.actions.length > game.actions.length) request = undefined;
        game = { id: message.match, seat: message.seat, actions: message.actions };
        if (message.result) result = message.result;
      } else if (message.type === "acted" && game && ours) {
        if (message.seat === game.seat) actionTime.add(Date.now() - sentAt);
        game.actions.push(message.action);
        request = undefined;
      } else if (message.type === "ended" && ours) result = message.result;
      else if (message.type === "refused" && message.code === "already_playing") {
        // The last match is still being settled.
        retry(message.retry_in_ms);
      } else if (message.type === "refused") {
        countRefusal(message.code);
        if (BUSY_CODES.includes(message.code)) retry(message.retry_in_ms);
        // These answer a repeat of an action that was stored after all, and a `state` follows them.
        else if (!["stale_version", "match_over"].includes(message.code)) socket.close();
      }
      if (result) socket.close();
      else if (game) takeTurn(game);
    });
  };
  const connect = () => ws.connect(`${url.replace("http", "ws")}/api/v1/ws`, { headers }, play);
  const response = withRetries(BUSY_STATUSES, connect, countRefusal);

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
