// A real OpenID Connect provider on loopback, which a test can break. Its host is `localhost`, so to a browser it is
// another site than a node at 127.0.0.1.
//
//   const provider = await startProvider(site.url);
//   await startNode({ settings: provider.settings });
//
// Its page has a field "Login", which takes any name as the subject, a button "Continue" and a button "Cancel".
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import Provider from "oidc-provider";

const SECRET = "the provider's secret: +/&=%";
const PAGE = `<!doctype html><html lang="en"><title>Provider</title><link rel="icon" href="data:,"><form method="post">
  <label>Login <input name="login"></label><button>Continue</button><button name="cancel" value="1">Cancel</button>`;

function newKey() {
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  return { ...privateKey.export({ format: "jwk" }), kid: randomUUID() };
}

/** `siteUrl` is where players open Barricade. `client` overrides the provider's registration of it. */
export async function startProvider(siteUrl, { id = "work", label = "Work", client = {} } = {}) {
  const server = createServer().unref();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://localhost:${server.address().port}`;
  const clientId = `barricade-${id}`;
  const isPublic = client.token_endpoint_auth_method === "none";

  const build = () =>
    new Provider(url, {
      clients: [
        {
          client_id: clientId,
          client_secret: isPublic ? undefined : SECRET,
          redirect_uris: [`${siteUrl}/sign-in/${id}`],
          ...client,
        },
      ],
      clientAuthMethods: [client.token_endpoint_auth_method ?? "client_secret_basic"],
      jwks: { keys: [newKey()] },
      // Cookies ignore the port, and a test may run two providers.
      cookies: { keys: ["for tests"], names: { session: `session_${id}` } },
      pkce: { required: () => true },
      features: { devInteractions: { enabled: false } },
      // Everybody has one address, which must not join their accounts.
      claims: { openid: ["sub", "email"] },
      conformIdTokenClaims: false,
      findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, email: "shared@example.com" }) }),
      ttl: Object.fromEntries(["AccessToken", "Grant", "IdToken", "Interaction", "Session"].map((kind) => [kind, 600])),
    });
  let provider = build();
  let keysFrom = null;
  let fault = null;
  let delayMs = 0;

  async function interact(request, response) {
    if (request.method === "GET") return response.setHeader("content-type", "text/html").end(PAGE);
    const form = new URLSearchParams(await text(request));
    if (form.has("cancel")) return provider.interactionFinished(request, response, { error: "access_denied" });
    const accountId = form.get("login");
    const grant = new provider.Grant({ accountId, clientId });
    grant.addOIDCScope("openid");
    const result = { login: { accountId }, consent: { grantId: await grant.save() } };
    return provider.interactionFinished(request, response, result);
  }

  server.on("request", async (request, response) => {
    if (delayMs) await sleep(delayMs);
    if (fault && request.url.startsWith(fault.path)) return fault.isHang || request.socket.destroy();
    if (request.url.startsWith("/interaction/")) return interact(request, response);
    return ((request.url === "/jwks" && keysFrom) || provider).callback()(request, response);
  });

  return {
    url,
    id,
    label,
    /** For `startNode`. */
    settings: {
      "server.public_url": siteUrl,
      [`oidc.${id}.issuer`]: url,
      [`oidc.${id}.client_id`]: clientId,
      [`oidc.${id}.label`]: label,
      ...(!isPublic && { [`oidc.${id}.client_secret`]: SECRET }),
    },
    /** Signs with a new key, and no longer publishes the old one. */
    rotateKey: () => void (provider = build()),
    /** Publishes a key that it does not sign with, until `recover`. */
    publishWrongKey: () => void (keysFrom = build()),
    /** Drops the connection of each request under `path`, such as "/token". */
    goDown: (path = "/") => void (fault = { path }),
    /** Never answers a request under `path`. */
    hang: (path = "/") => void (fault = { path, isHang: true }),
    /** Answers new requests, each after this long. Those that hang go on hanging. */
    beSlow(ms) {
      [fault, delayMs] = [null, ms];
    },
    recover() {
      delayMs = 0;
      fault = keysFrom = null;
      server.closeAllConnections();
    },
    /** Does what a new browser would with the URL of a sign-in, and gives the query that it is sent back with. */
    async signIn(startUrl, login) {
      const jar = new Map();
      let next = new URL(startUrl);
      while (next.origin === url) {
        const form = next.pathname.startsWith("/interaction/") && {
          method: "POST",
          body: new URLSearchParams(login ? { login } : { cancel: "1" }),
        };
        const cookie = [...jar.values()].join("; ");
        const response = await fetch(next, { ...form, redirect: "manual", headers: { cookie } });
        for (const line of response.headers.getSetCookie()) jar.set(line.split("=")[0], line.split(";")[0]);
        if (!response.headers.has("location")) throw new Error(`${next} answered ${await response.text()}`);
        next = new URL(response.headers.get("location"), next);
      }
      return Object.fromEntries(next.searchParams);
    },
  };
}
