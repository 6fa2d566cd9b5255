// Accounts, and opponents that play over a bare socket, which costs far less than a second browser.
import WebSocket from "ws";
import { after } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { visit } from "./browser.js";
import { until } from "./processes.js";

export const PASSWORD = "correct horse";
const sockets = new Set();
let made = 0;

after(() => sockets.forEach((socket) => socket.terminate()));

/** Names are numbered, so that tests can share a node. */
export async function newAccount(node, name, rating = 1200) {
  const { token, player } = await node.admin("players", { name: `${name}${++made}`, rating });
  return { token, name: player.name };
}

export async function signUp(node, name) {
  const { token } = await node.api("sign-up", { body: { name, password: PASSWORD } });
  return { token, name };
}

export async function connect(node, account) {
  const socket = new WebSocket(`${node.url.replace("http", "ws")}/api/v1/ws`, {
    headers: { authorization: `Bearer ${account.token}` },
  });
  sockets.add(socket);
  const unread = [];
  const peer = {
    ...account,
    /** The latest match: its id, my seat and its version. */
    match: null,
    send: (message) => socket.send(JSON.stringify(message)),
    leave: () => socket.close(),
    /** Takes the first unread message of this type that passes the test. */
    next: (type, test = () => true) =>
      until(`${account.name} to get ${type}`, () => {
        const index = unread.findIndex((message) => message.type === type && test(message));
        return index >= 0 && unread.splice(index, 1)[0];
      }),
    /** Plays as soon as it is this player's turn. */
    async act(action) {
      await until(`the turn of ${account.name}`, () => peer.match && peer.match.version % 2 === peer.match.seat);
      const { match, version } = peer.match;
      peer.send({ type: "act", match, version, action });
      await until(`${action} to be stored`, () => peer.match.version > version);
    },
    resign: () => peer.send({ type: "resign", match: peer.match.match }),
  };
  socket.on("error", () => {});
  socket.on("message", (data) => {
    const message = JSON.parse(data);
    unread.push(message);
    if (message.type === "state") peer.match = { ...message };
    if (message.type === "acted") peer.match.version = message.version;
  });
  peer.hello = await peer.next("hello");
  return peer;
}

/** Pairs two sockets through the queue, and returns them by seat. */
export async function pair(...peers) {
  for (const peer of peers) {
    peer.match = null;
    peer.send({ type: "queue" });
  }
  await until("a pairing", () => peers.every(({ match }) => match));
  return peers.toSorted((a, b) => a.match.seat - b.match.seat);
}

/** A player who has signed up, and so gets strikes and the limit on matches with one opponent. */
export const member = async (node, name) => connect(node, await signUp(node, `${name}${++made}`));

/** Waits until the server lets the waiting `peer` do this, and does it. */
export async function afterLongTurn(peer, type) {
  const { match } = peer.match;
  await until(`the time for ${type}`, async () => {
    const before = peer.match;
    peer.send({ type: "sync", match });
    await until("the state", () => peer.match !== before);
    const { waiting } = peer.match;
    if (waiting[`${type}_in_ms`] === 0) return true;
    await sleep(waiting[`${type}_in_ms`]);
    return false;
  });
  peer.send({ type, match });
}

/** Two new players in a ranked match, by seat. */
export async function newMatch(node) {
  const join = async (name) => connect(node, await newAccount(node, name));
  return pair(await join("ada"), await join("bob"));
}

/** Plays a ranked match, which `loser` resigns. */
export async function win(winner, loser) {
  await pair(winner, loser);
  const { match } = loser.match;
  loser.resign();
  await Promise.all([winner, loser].map((peer) => peer.next("ended", (message) => message.match === match)));
  return match;
}

/** Fills in the form on show, and sends it. */
export async function enterCredentials(page, name, password = PASSWORD) {
  await page.getByLabel("Name").fill(name);
  await page.getByLabel("Password").fill(password);
  await page.keyboard.press("Enter");
}

/** A ranked match whose `seat` is played in a browser at `site`, and whose other seat by `rival`. */
export async function seated(t, node, { seat = 0, site = node, ...options } = {}) {
  const peers = await newMatch(node);
  const [me, rival] = [peers[seat], peers[1 - seat]];
  const id = me.match.match;
  const page = await visit(t, site, `/match/${id}`, { account: me, ...options });
  await page.locator(".table").waitFor();
  await online(page);
  me.leave();
  return { page, me, rival, id };
}

/** What the page's own module `online/NAME.js` exports as NAME. */
const stateOf = (page, name) =>
  page.evaluate(async (name) => {
    const main = document.querySelector("script[type=module]").src;
    return (await import(new URL(`online/${name}.js`, main)))[name];
  }, name);

/** Waits until the page's socket has been greeted. */
export const online = (page) =>
  until("the page's socket", async () => (await stateOf(page, "session")).connection === "open");

/** Waits until the page has heard of its ticket, which is when its stopwatch starts for good. */
export const queued = (page) => until("the page's ticket", async () => (await stateOf(page, "search")).queued);

/** Waits until the server has handled all that the page has sent on its socket, and the page all the answers. */
export const settled = (page) =>
  page.evaluate(async () => {
    const { socket, messages } = await import(
      new URL("online/session.js", document.querySelector("[type=module]").src)
    );
    // Requests of this kind are handled in order, and this one is always refused.
    const isAnswer = ({ code }) => code === "invite_unknown" || code === "paused";
    const answered = new Promise((resolve) => messages.on((message) => isAnswer(message) && resolve()));
    socket.send({ type: "accept", invite: "none" });
    await answered;
  });
