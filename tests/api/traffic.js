// Uses every route and every socket message of a real node, and keeps all that was said.
import WebSocket from "ws";
import { until } from "../browser/harness/processes.js";

const PASSWORD = "correct horse";

/**
 * The node needs `match.idle_forfeit_secs` at 60, so that the idle countdown shows at once, and the
 * times before a nudge and before walking away at 1. It needs the settings of `provider` too.
 */
export async function recordTraffic(node, provider) {
  const traffic = { exchanges: [], sent: [], received: [] };
  const sockets = [];
  let signInCookie;

  async function call(status, method, path, { token, body, headers } = {}) {
    const response = await fetch(`${node.url}/api/v1/${path}`, {
      method,
      headers: { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }), ...headers },
      body: body && JSON.stringify(body),
    });
    const text = await response.text();
    signInCookie = response.headers.getSetCookie().find((line) => line.includes("sign_in=")) ?? signInCookie;
    if (response.status !== status) throw new Error(`${method} ${path} answered ${response.status}: ${text}`);
    const answer = text ? JSON.parse(text) : undefined;
    traffic.exchanges.push({ method, url: new URL(response.url), body, status, answer });
    return answer;
  }

  async function connect(token) {
    const url = new URL("/api/v1/ws", node.url);
    const socket = new WebSocket(url, { headers: token ? { authorization: `Bearer ${token}` } : {} });
    sockets.push(socket);
    const unread = [];
    socket.on("message", (data) => [unread, traffic.received].forEach((list) => list.push(JSON.parse(data))));
    const next = (type) =>
      until(type, () => {
        const index = unread.findIndex((message) => message.type === type);
        return index >= 0 && unread.splice(0, index + 1).at(-1);
      });
    const ask = (message, answer) => {
      traffic.sent.push(message);
      socket.send(JSON.stringify(message));
      return answer && next(answer);
    };
    await next("hello");
    traffic.exchanges.push({ method: "GET", url, status: 101 });
    return { next, ask, close: () => socket.close() };
  }

  try {
    const tokens = await useAccounts(call);
    const match = await play(call, connect, tokens);
    await useFairPlay(call, tokens, match);
    await useModeration(node, call, connect, tokens, match);
    await useOwnAccount(call, tokens);
    await useProvider(call, provider, () => ({ cookie: signInCookie.split(";")[0] }));
    await useTheRest(call, tokens, match);
  } finally {
    sockets.forEach((socket) => socket.terminate());
  }
  return traffic;
}

async function useAccounts(call) {
  const account = (name, password = PASSWORD) => ({ body: { name, password } });
  await call(201, "POST", "sign-up", account("ada"));
  await call(409, "POST", "sign-up", account("ADA"));
  await call(400, "POST", "sign-up", account("a"));
  await call(413, "POST", "sign-up", account("a".repeat(9000)));
  await call(401, "POST", "sign-in", account("ada", "not the password"));
  for (let attempt = 0; attempt < 10; attempt++) await call(401, "POST", "sign-in", account("nobody"));
  await call(429, "POST", "sign-in", account("nobody"));
  const ada = (await call(200, "POST", "sign-in", account("ada"))).token;
  const bob = (await call(201, "POST", "sign-up", account("bob"))).token;
  await call(200, "GET", "me", { token: ada });
  await call(401, "GET", "me");
  await call(200, "GET", "session");
  await call(200, "GET", "players/ada");
  await call(404, "GET", "players/nobody");
  return { ada, bob };
}

async function play(call, connect, tokens) {
  const [ada, bob, spectator] = [await connect(tokens.ada), await connect(tokens.bob), await connect()];
  await ada.ask({ type: "ping" }, "pong");
  await ada.ask({ type: "queue" }, "queued");
  await ada.ask({ type: "unqueue" }, "unqueued");
  await ada.ask({ type: "queue" }, "queued");
  (await connect(tokens.ada)).close();
  const { match, seat } = await bob.ask({ type: "queue" }, "state");
  const [first, second] = seat === 0 ? [bob, ada] : [ada, bob];

  await spectator.ask({ type: "watch", match }, "state");
  await first.ask({ type: "act", match, version: 0, action: "E3H" }, "acted");
  await second.next("idle");
  await second.ask({ type: "act", match, version: 0, action: "e8" }, "refused");
  await spectator.ask({ type: "queue" }, "refused");
  spectator.ask({ type: "unwatch" });
  await call(200, "GET", "lobby");
  await call(200, "GET", "session", { token: tokens.ada });

  await until("the time to nudge and to walk away", async () => {
    const { waiting } = await first.ask({ type: "sync", match }, "state");
    return waiting.nudge_in_ms === 0 && waiting.walk_away_in_ms === 0;
  });
  await first.ask({ type: "nudge", match }, "nudged");
  await first.ask({ type: "nudge", match }, "refused");
  await first.ask({ type: "sync", match }, "state");
  await second.next("nudged");
  await second.ask({ type: "here", match }, "nudged");

  bob.close();
  await ada.next("presence");
  await ada.ask({ type: "sync", match }, "state");
  await call(200, "GET", `matches/${match}`);
  const back = await connect(tokens.bob);
  await ada.next("presence");
  const [waiter, staller] = first === ada ? [ada, back] : [back, ada];
  await waiter.ask({ type: "walk_away", match }, "ended");
  await staller.next("ended");
  for (const token of Object.values(tokens)) await call(200, "GET", "me", { token });

  await ada.ask({ type: "rematch", match }, "rematch_pending");
  await back.next("rematch_offered");
  await call(200, "GET", "session", { token: tokens.bob });
  await back.ask({ type: "unrematch", match }, "rematch_withdrawn");

  const withdrawn = await ada.ask({ type: "invite" }, "invited");
  await ada.ask({ type: "uninvite" }, "uninvited");
  await call(404, "GET", `invites/${withdrawn.invite}`);
  const { invite } = await ada.ask({ type: "invite" }, "invited");
  await call(200, "GET", `invites/${invite}`);
  await call(200, "GET", "session", { token: tokens.ada });
  const friendly = await back.ask({ type: "accept", invite }, "state");
  await call(410, "GET", `invites/${invite}`);
  await back.ask({ type: "resign", match: friendly.match }, "ended");
  return match;
}

async function useFairPlay(call, { ada, bob }, match) {
  const { player } = await call(200, "GET", "me", { token: ada });
  await call(204, "PUT", `me/blocks/bob?as=${player.id}`, { token: ada });
  await call(400, "PUT", "me/blocks/ada", { token: ada });
  await call(200, "GET", `me/blocks?as=${player.id}`, { token: ada });
  await call(409, "GET", `me/blocks?as=${player.id}`, { token: bob });
  await call(204, "DELETE", `me/blocks/bob?as=${player.id}`, { token: ada });
  const body = { player: "bob", match, reason: "stalling", text: "Would not move." };
  await call(201, "POST", `reports?as=${player.id}`, { token: ada, body });
  await call(409, "POST", "reports", { token: ada, body });
  await call(204, "POST", "me/bot", { token: bob });
}

async function useModeration(node, call, connect, { ada }, match) {
  const socket = await connect(ada);
  await node.admin("notice", { text: "Back soon.", pause_matches: true }, "PUT");
  await socket.next("notice");
  await socket.ask({ type: "queue" }, "refused");
  await call(200, "GET", "notice");
  await node.admin("notice", undefined, "DELETE");
  await socket.next("notice");

  await node.admin(`matches/${match}/void`, { reason: "An outage." });
  await socket.next("account_changed");
  const { player, messages } = await call(200, "GET", "session", { token: ada });
  await call(204, "POST", "me/messages/seen", { token: ada, body: { player: player.id, through: messages[0].id } });

  const { token } = await call(201, "POST", "sign-up", { body: { name: "cy", password: PASSWORD } });
  await node.admin("players/cy/rename", { name: "dee", reason: "Misleading." });
  await call(200, "GET", "session", { token });
  await node.admin("players/dee/ban", { reason: "Cheating.", days: 1 });
  await call(200, "GET", "session", { token });
  await call(403, "POST", "sign-in", { body: { name: "dee", password: PASSWORD } });
}

async function useOwnAccount(call, { ada, bob }) {
  await call(200, "GET", "site");
  const { token, player } = await call(201, "POST", "guest");
  await call(403, "POST", "me/name", { token, body: { name: "eve" } });
  const claim = { name: "eve", password: PASSWORD, player: player.id };
  await call(200, "POST", "me/claim", { token, body: claim });
  await call(409, "POST", "me/claim", { token, body: claim });
  await call(200, "POST", "me/name", { token, body: { name: "fay", player: player.id } });
  await call(409, "POST", "me/name", { token, body: { name: "gil" } });
  const { recovery_code } = await call(200, "POST", "me/recovery-code", { token, body: { password: PASSWORD } });
  const back = await call(200, "POST", "recover", { body: { name: "fay", recovery_code, new_password: PASSWORD } });
  await call(204, "PUT", "me/blocks/ada", { token: back.token });
  for (const token of [ada, bob, back.token]) await call(200, "GET", "me/export", { token });
  await call(204, "POST", "me/sign-out-everywhere", { token: back.token, body: { player: player.id } });
}

async function useProvider(call, provider, cookie) {
  async function goThrough(purpose, token) {
    const { url } = await call(200, "POST", "oidc/work/start", { token, body: { purpose, next: "/account" } });
    const body = await provider.signIn(url, "staff-7");
    return call(200, "POST", "oidc/work/callback", { token, body, headers: cookie() });
  }
  const { ticket } = await goThrough("sign_in");
  await call(201, "POST", "oidc/sign-up", { body: { ticket, name: "hal" }, headers: cookie() });
  const { token, player } = await goThrough("sign_in");
  await goThrough("confirm", token);
  await call(200, "GET", `me/account?as=${player.id}`, { token });
  await call(200, "GET", `me/export?as=${player.id}`, { token });
  await call(409, "POST", "me/unlink", { token, body: { provider: "work" } });
  await call(204, "POST", "me/password", { token, body: { new_password: PASSWORD } });
  await call(204, "POST", "me/unlink", { token, body: { provider: "work", password: PASSWORD, player: player.id } });
  await goThrough("link", token);
  await call(400, "POST", "oidc/work/callback", { body: { state: "wrong", code: "x" } });
}

async function useTheRest(call, { ada, bob }, match) {
  await call(200, "GET", "ladder?by=trophies&limit=5&offset=0");
  await call(200, "GET", "ladder?player=bob");
  await call(400, "GET", "ladder?limit=0");
  await call(200, "GET", "players/bob");
  const { next } = await call(200, "GET", "players/ada/matches?limit=1");
  await call(200, "GET", `players/ada/matches?cursor=${next}`);
  await call(404, "GET", "players/nobody/matches");

  const change = { password: PASSWORD, new_password: "another password" };
  await call(204, "POST", "me/password", { token: ada, body: change });
  await call(401, "POST", "me/password", { token: ada, body: change });
  await call(204, "POST", "me/delete", { token: bob, body: { password: PASSWORD } });
  await call(200, "GET", `matches/${match}`);
  await call(404, "GET", "matches/nothing");
  const foreign = { cookie: `barricade_token=${ada}`, origin: "https://elsewhere.example" };
  await call(403, "POST", "sign-out", { headers: foreign });
  await call(409, "POST", "sign-out", { token: ada, body: { player: "somebody else" } });
  const { player } = await call(200, "GET", "me", { token: ada });
  await call(204, "POST", "sign-out", { token: ada, body: { player: player.id } });
  await call(401, "GET", "ws", { token: ada });
}
