// Signing in through a real OpenID Connect provider. On Redis, each attempt begins on one node and ends on the other.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:https";
import { join, resolve } from "node:path";
import { after, before, describe, test } from "node:test";
import { promisify } from "node:util";
import { ROOT, startNode, startRedis, stopProcesses, until } from "../browser/harness/processes.js";
import { startProvider } from "../browser/harness/provider.js";

after(stopProcesses);

const SITE = "http://barricade.test";
const PASSWORD = "correct horse";
const BINARY = resolve(ROOT, process.env.BARRICADE_BIN ?? "target/debug/barricade");

/** One browser's cookies. */
class Client {
  cookies = new Map();

  constructor(nodes) {
    this.nodes = nodes;
  }

  /** Gives the answer's body, with its `status`. */
  async call(method, path, body, node = this.nodes[0]) {
    const headers = { "content-type": "application/json", cookie: [...this.cookies.values()].join("; ") };
    const response = await fetch(`${node.url}/api/v1/${path}`, { method, headers, body: body && JSON.stringify(body) });
    for (const line of response.headers.getSetCookie()) this.cookies.set(line.split("=")[0], line.split(";")[0]);
    return { status: response.status, ...JSON.parse((await response.text()) || "{}") };
  }

  post = (path, body = {}, node) => this.call("POST", path, body, node);
  account = () => this.call("GET", "me/account");
  start = (provider, body) => this.post(`oidc/${provider.id}/start`, body);
  finish = (provider, query, node = this.nodes.at(-1)) => this.post(`oidc/${provider.id}/callback`, query, node);

  /** As far as the query that the provider sends back. */
  async visit(provider, login, body) {
    const { url, message } = await this.start(provider, body);
    assert.ok(url, message);
    return provider.signIn(url, login);
  }

  through = async (provider, login, body) => this.finish(provider, await this.visit(provider, login, body));
  link = (provider, login) => this.through(provider, login, { purpose: "link", password: PASSWORD });
  confirm = (provider, login) => this.through(provider, login, { purpose: "confirm" });
  unlink = ({ id }, node) => this.post("me/unlink", { provider: id }, node);
  signUp = (name) => this.post("sign-up", { name, password: PASSWORD });

  async join(provider, login, name = login) {
    const { ticket } = await this.through(provider, login);
    return this.post("oidc/sign-up", { ticket, name });
  }
}

const refused = (answer, status, code) =>
  assert.deepEqual([answer.status, answer.code], [status, code], answer.message);
const statuses = (answers) => answers.map(({ status }) => status).sort();

function check(settings, others) {
  const variable = ([key, value]) => [`BARRICADE_${key.replaceAll(".", "__").toUpperCase()}`, value];
  const env = { ...Object.fromEntries(Object.entries(settings).map(variable)), ...others };
  return promisify(execFile)(BINARY, ["check"], { env });
}

const work = await startProvider(SITE);
const home = await startProvider(SITE, { id: "home", client: { token_endpoint_auth_method: "client_secret_post" } });
const settings = { ...work.settings, ...home.settings, "accounts.provider_timeout_ms": 3000 };

for (const store of ["the embedded store", "Redis"]) {
  describe(`on ${store}`, () => {
    let nodes;
    const client = () => new Client(nodes);

    before(async () => {
      const redis = store === "Redis" ? await startRedis() : undefined;
      nodes = await Promise.all((redis ? [0, 1] : [0]).map(() => startNode({ redis, settings })));
    });

    test("a first sign-in picks a name, the next goes straight in, and one address joins no accounts", async () => {
      const ada = client();
      const { url } = await ada.start(work, { next: "/invite/x" });
      const asked = Object.fromEntries(new URL(url).searchParams);
      assert.deepEqual([asked.scope, asked.code_challenge_method], ["openid", "S256"]);
      const { outcome, ticket, next } = await ada.finish(work, await work.signIn(url, "staff-1"));
      assert.deepEqual([outcome, next], ["needs_name", "/invite/x"]);

      await client().signUp("taken");
      refused(await ada.post("oidc/sign-up", { ticket, name: "TAKEN" }), 409, "name_taken");
      refused(await ada.post("oidc/sign-up", { ticket, name: "admin" }), 400, "invalid_name");
      refused(await client().post("oidc/sign-up", { ticket, name: "thief" }), 400, "sign_in_failed");
      const { player, recovery_code } = await ada.post("oidc/sign-up", { ticket, name: "ada" });
      refused(await ada.post("oidc/sign-up", { ticket, name: "ada2" }), 400, "sign_in_failed");
      const { state, for_load_tests, providers } = await nodes[0].admin("players/ada");
      assert.deepEqual([state, for_load_tests, providers], ["member", false, ["work"]]);

      assert.deepEqual((await client().through(work, "staff-1")).player, player);
      assert.equal((await client().through(work, "staff-2")).outcome, "needs_name");
      assert.equal((await client().through(home, "staff-1")).outcome, "needs_name");
      const back = await client().post("recover", { name: "ada", recovery_code, new_password: PASSWORD });
      assert.equal(back.player.id, player.id);

      await nodes[0].admin("players/ada/ban", {});
      refused(await client().through(work, "staff-1"), 403, "banned");
    });

    test("a guest who signs up through a provider keeps their id and their token", async () => {
      const guest = client();
      const { token, player } = await guest.post("guest");
      refused(await guest.start(work, { purpose: "link" }), 403, "account_required");
      const made = await guest.join(work, "visitor");
      assert.deepEqual([made.token, made.player], [token, { ...player, name: "visitor", guest: false }]);
      assert.equal((await client().through(work, "visitor")).player.id, player.id);
    });

    test("linking and unlinking need the password, and the last way in cannot be unlinked, even by two requests at once", async () => {
      const [bob, cy] = [client(), client()];
      const { player } = await bob.signUp("bob");
      refused(await bob.start(work, { purpose: "link", password: "not the password" }), 401, "bad_credentials");
      refused(await bob.start(work, { purpose: "link" }), 400, "bad_request");
      assert.equal((await bob.link(work, "bob")).outcome, "linked");
      refused(await bob.link(work, "another"), 409, "identity_taken");
      const elsewhere = client();
      assert.equal((await elsewhere.through(work, "bob")).player.id, player.id);
      refused(await elsewhere.unlink(work), 403, "fresh_sign_in_required");
      assert.equal((await bob.post("me/unlink", { provider: "work", password: PASSWORD })).status, 204);
      assert.deepEqual(statuses([await bob.account(), await elsewhere.account()]), [200, 401]);

      assert.equal((await cy.join(work, "bob", "cy")).status, 201, "the identity is free at once");
      refused(await cy.start(home, { purpose: "link" }), 403, "fresh_sign_in_required");
      await cy.confirm(work, "bob");
      refused(await cy.unlink(work), 409, "last_way_in");
      await cy.through(home, "cy", { purpose: "link" });
      const answers = await Promise.all([work, home].map((provider, index) => cy.unlink(provider, nodes.at(-index))));
      assert.equal(answers.filter(({ status }) => status === 204).length, 1);
      assert.equal((await cy.account()).links.length, 1);
    });

    test("one identity that two accounts link at once, or that signs up twice at once, goes to one", async () => {
      for (let round = 0; round < 3; round++) {
        const [login, rivals] = [`wanted${round}`, [client(), client()]];
        const players = await Promise.all(rivals.map((rival, index) => rival.signUp(`rival${round}x${index}`)));
        const link = { purpose: "link", password: PASSWORD };
        const queries = await Promise.all(rivals.map((rival) => rival.visit(work, login, link)));
        const answers = await Promise.all(rivals.map((it, index) => it.finish(work, queries[index], nodes.at(-index))));
        assert.deepEqual(statuses(answers), [200, 409]);
        const links = await Promise.all(rivals.map(async (rival) => (await rival.account()).links.length));
        assert.deepEqual(
          links,
          answers.map(({ status }) => Number(status === 200)),
        );
        assert.equal((await client().through(work, login)).player.id, players[links.indexOf(1)].player.id);

        const tabs = [client(), client()];
        const tickets = await Promise.all(tabs.map(async (tab) => (await tab.through(home, login)).ticket));
        const signUp = (tab, index) =>
          tab.post("oidc/sign-up", { ticket: tickets[index], name: `twin${round}x${index}` }, nodes.at(-index));
        assert.deepEqual(statuses(await Promise.all(tabs.map(signUp))), [201, 409]);
      }
    });

    test("deleting needs a fresh sign-in, by that identity and with that token, and frees the identity", async () => {
      const [dee, elsewhere] = [client(), client()];
      await dee.join(work, "dee");
      await elsewhere.through(work, "dee");
      refused(await dee.post("me/delete"), 403, "fresh_sign_in_required");
      refused(await dee.post("me/delete", { password: "" }), 403, "fresh_sign_in_required");
      refused(await dee.confirm(work, "somebody else"), 400, "sign_in_failed");
      const { url } = await dee.start(work, { purpose: "confirm" });
      assert.equal(new URL(url).searchParams.get("max_age"), "0");
      assert.equal((await dee.finish(work, await work.signIn(url, "dee"))).outcome, "confirmed");
      refused(await elsewhere.post("me/delete"), 403, "fresh_sign_in_required");
      assert.equal((await dee.post("me/delete")).status, 204);
      assert.equal((await client().join(work, "dee")).status, 201);
    });

    test("a link that was begun before a sign-out everywhere is not made", async () => {
      const [thief, owner] = [client(), client()];
      await owner.signUp("eve");
      await thief.post("sign-in", { name: "eve", password: PASSWORD });
      const query = await thief.visit(work, "thief", { purpose: "link", password: PASSWORD });
      await owner.post("me/sign-out-everywhere");
      refused(await thief.finish(work, query), 401, "sign_in_required");
      assert.deepEqual((await nodes[0].admin("players/eve")).providers, []);
    });
  });
}

describe("when something is wrong", () => {
  let redis, nodes;
  const client = () => new Client(nodes);
  const failed = (answer) => refused(answer, 400, "sign_in_failed");

  before(async () => {
    redis = await startRedis();
    nodes = await Promise.all([0, 1].map(() => startNode({ redis, settings })));
    await client().join(work, "ada");
    await client().signUp("bob");
  });

  test("a state is good once, in its own browser and for its own provider", async () => {
    const ada = client();
    const [query, otherTab] = [await ada.visit(work, "ada"), await ada.visit(work, "ada")];
    failed(await ada.finish(work, { ...query, state: "wrong" }));
    failed(await ada.finish(home, query));
    failed(await client().finish(work, query));
    assert.deepEqual(statuses(await Promise.all(nodes.map((node) => ada.finish(work, query, node)))), [200, 400]);
    assert.equal((await ada.finish(work, otherTab)).outcome, "signed_in");
  });

  test("a replayed code, another attempt's code, a wrong nonce, another issuer and a refusal sign nobody in", async () => {
    const [ada, thief] = [client(), client()];
    const [used, unused] = [await ada.visit(work, "ada"), await ada.visit(work, "ada")];
    assert.equal((await ada.finish(work, used)).status, 200);
    for (const { code } of [used, unused])
      failed(await thief.finish(work, { ...(await thief.visit(work, "x")), code }));

    const url = new URL((await thief.start(work)).url);
    url.searchParams.set("nonce", "another");
    failed(await thief.finish(work, await work.signIn(url, "ada")));
    failed(await thief.finish(work, { ...(await thief.visit(work, "ada")), iss: home.url }));
    assert.match((await thief.through(work, null)).message, /cancelled/);
    assert.equal((await thief.call("GET", "session")).player, null);
    refused(await thief.start({ id: "nowhere" }), 404, "not_found");
    refused(await thief.start(work, { next: "x".repeat(501) }), 400, "bad_request");
  });

  test("a rotated key is taken up at once, and a token that no published key signed is refused", async (t) => {
    const ada = client();
    const query = await ada.visit(work, "ada");
    work.rotateKey();
    assert.equal((await ada.finish(work, query)).outcome, "signed_in");
    t.after(work.recover);
    work.publishWrongKey();
    failed(await client().through(work, "ada"));
  });

  for (const fault of ["goDown", "hang"]) {
    test(`${fault}: each step says so, and passwords and other providers go on`, async (t) => {
      const ada = client();
      const query = await ada.visit(work, "ada");
      t.after(work.recover);
      work[fault]();
      const waiting = Promise.all([ada.finish(work, query), ...Array.from({ length: 40 }, () => client().start(work))]);
      assert.equal((await client().post("sign-in", { name: "bob", password: PASSWORD })).status, 200);
      assert.equal((await client().through(home, "bob")).outcome, "needs_name");
      for (const answer of await waiting) refused(answer, 502, "provider_unavailable");

      work.goDown("/token");
      refused(await ada.through(work, "ada"), 502, "provider_unavailable");
      work.recover();
      assert.equal((await ada.through(work, "ada")).outcome, "signed_in");
    });
  }

  test("a provider that is back is used again, though sign-ins keep coming faster than it answers", async (t) => {
    const answers = [];
    const traffic = setInterval(
      () =>
        client()
          .start(work)
          .then(
            ({ status }) => answers.push(status),
            () => {},
          ),
      50,
    );
    t.after(() => clearInterval(traffic));
    t.after(work.recover);
    work.hang();
    await until("a sign-in to time out", () => answers.includes(502));
    work.beSlow(150);
    answers.length = 0;
    await until("a sign-in to start", () => answers.includes(200));
  });

  test("check says which provider answers, and what is wrong, and shows no secret", async (t) => {
    const variables = { ...settings, "store.redis_url": redis };
    t.after(home.recover);
    home.goDown();
    const { stdout, stderr } = await check(variables);
    assert.ok(stdout.includes(`oidc.work answers. It must allow the redirect URI ${SITE}/sign-in/work`), stdout);
    assert.match(stderr, /oidc\.home cannot be used/);
    assert.ok(!(stdout + stderr).includes(settings["oidc.work.client_secret"]));

    await assert.rejects(check({ ...variables, "oidc.work.issuer": `${work.url}/` }), /oidc\.work: .*set issuer to/);
    const missed = await check(
      { ...variables, "oidc.work.client_secret": undefined },
      { BARRICADE_OIDC_WORK_CLIENT_SECRET: "x" },
    );
    assert.match(missed.stderr, /did you mean BARRICADE_OIDC__WORK__CLIENT_SECRET/);
    assert.match(missed.stdout, /oidc\.work\.client_secret is not set/);
    const closed = await check({ "store.redis_url": redis, "accounts.password_sign_up": false });
    assert.match(closed.stderr, /nobody can sign up/);
  });

  test("a wrong secret, and a site opened at another address, each say what is wrong", async () => {
    const node = await startNode({ redis, settings: { ...settings, "oidc.work.client_secret": "mistyped" } });
    assert.match((await new Client([node]).through(work, "ada")).message, /not set up correctly/);
    const request = { method: "POST", headers: { origin: node.url }, body: "{}" };
    const { message } = await (await fetch(`${node.url}/api/v1/oidc/work/start`, request)).json();
    assert.equal(message, `To use Work, open this site at ${SITE}.`);
  });

  test("a provider behind TLS is used only if its authority is trusted", async (t) => {
    const [key, cert] = ["key.pem", "cert.pem"].map((name) => join(nodes[0].dataDir, name));
    const request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=provider -addext subjectAltName=IP:127.0.0.1";
    const rest = ["-addext", "basicConstraints=CA:FALSE", "-keyout", key, "-out", cert];
    await promisify(execFile)("openssl", [...request.split(" "), ...rest]);
    const front = createServer({ key: await readFile(key), cert: await readFile(cert) }, async ({ url }, response) => {
      const text = await (await fetch(work.url + url)).text();
      response.setHeader("content-type", "application/json").end(text.replaceAll(work.url, issuer));
    });
    await once(front.listen(0, "127.0.0.1"), "listening");
    t.after(() => front.close());
    const issuer = `https://127.0.0.1:${front.address().port}`;
    const variables = { ...work.settings, "oidc.work.issuer": issuer, "store.redis_url": redis };
    assert.match((await check(variables)).stderr, /oidc\.work cannot be used: .*certificate/);
    assert.match((await check(variables, { SSL_CERT_FILE: cert })).stdout, /oidc\.work answers/);
  });

  test("a link outlasts the first release's writes, and its deletion frees the identity", async () => {
    const shared = await startRedis();
    const release = process.env.BARRICADE_FIRST_RELEASE;
    assert.ok(release, "`scripts/test browser` sets BARRICADE_FIRST_RELEASE");
    const [today, old] = await Promise.all([
      startNode({ redis: shared, settings }),
      startNode({ redis: shared, release }),
    ]);
    const [eve, elsewhere] = [new Client([today]), new Client([today])];
    const { player } = await eve.post("sign-up", { name: "eve", password: PASSWORD }, old);
    await eve.link(work, "eve");
    assert.equal((await eve.post("me/password", { password: PASSWORD, new_password: PASSWORD }, old)).status, 204);
    assert.equal((await elsewhere.through(work, "eve")).player.id, player.id);
    assert.equal((await elsewhere.post("me/delete", { password: PASSWORD }, old)).status, 204);

    const heir = await elsewhere.join(work, "eve");
    assert.notEqual(heir.player.id, player.id);
    assert.equal((await elsewhere.call("GET", "me", undefined, old)).player.id, heir.player.id);
    assert.equal((await eve.post("sign-in", { name: "eve", password: "" }, old)).status, 401);
  });

  test("links come through a backup, and one to a provider that is no longer listed is no way in", async () => {
    const cy = client();
    const { player } = await cy.join(work, "cy");
    await cy.confirm(work, "cy");
    await cy.through(home, "cy", { purpose: "link" });
    const [file, emptied] = [join(nodes[0].dataDir, "backup.jsonl"), await startRedis()];
    await promisify(execFile)(BINARY, ["export", file, "--redis-url", redis]);
    await promisify(execFile)(BINARY, ["import", file, "--redis-url", emptied]);

    const restored = new Client([await startNode({ redis: emptied, settings: work.settings })]);
    assert.deepEqual((await restored.through(work, "cy")).player, player);
    await restored.confirm(work, "cy");
    refused(await restored.unlink(work), 409, "last_way_in");
    assert.equal((await restored.unlink(home)).status, 204);
  });

  test("a private club lets new people in only through its provider, and old passwords go on", async () => {
    const club = await startProvider(SITE, { id: "club", client: { token_endpoint_auth_method: "none" } });
    const node = await startNode({ redis, settings: { ...club.settings, "accounts.password_sign_up": false } });
    const dee = new Client([node]);
    const { password_sign_up, guests } = await dee.call("GET", "site");
    assert.deepEqual([password_sign_up, guests], [false, false]);
    refused(await dee.signUp("dee"), 403, "forbidden");
    refused(await dee.post("guest"), 403, "forbidden");

    const { status, recovery_code } = await dee.join(club, "dee");
    assert.deepEqual([status, recovery_code], [201, null]);
    await dee.confirm(club, "dee");
    refused(await dee.post("me/password", { new_password: PASSWORD }), 403, "forbidden");
    refused(await dee.post("me/recovery-code"), 403, "forbidden");

    const [bob, guest] = [new Client([node]), client()];
    assert.equal((await bob.post("sign-in", { name: "bob", password: PASSWORD })).status, 200);
    assert.equal((await bob.post("me/recovery-code", { password: PASSWORD })).status, 200);
    await guest.post("guest");
    refused(await guest.post("me/claim", { name: "fay", password: PASSWORD }, node), 403, "forbidden");
  });
});
