// A TCP proxy between a browser and the nodes: a load balancer, and a network that a test can break.
import { once } from "node:events";
import { connect, createServer } from "node:net";

const CHALLENGE = 'HTTP/1.1 401 Unauthorized\r\nWWW-Authenticate: Basic realm="staff"\r\nContent-Length: 0\r\n\r\n';

/** With `asksPassword`, it challenges each request that has no Basic credentials, and passes them on. */
export async function startBalancer(node, { asksPassword = false } = {}) {
  const lacksPassword = (chunk) =>
    asksPassword && /^(GET|POST) /.test(chunk) && !/^authorization: Basic /im.test(chunk);
  const wires = new Set();
  let target = node;
  let silent = false;
  let isCut = false;

  const server = createServer((browser) => {
    if (isCut) return void browser.destroy();
    const backend = connect(Number(new URL(target.url).port), "127.0.0.1");
    const wire = { silent, ends: [browser, backend] };
    wires.add(wire);
    for (const [from, to] of [wire.ends, wire.ends.toReversed()]) {
      from.setNoDelay();
      from.on("data", (chunk) => wire.silent || (lacksPassword(chunk) ? from.write(CHALLENGE) : to.write(chunk)));
      from.on("error", () => {});
      from.on("close", () => wire.silent || to.end());
    }
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");

  /** Ends every connection, and lets new ones through. */
  function reset() {
    silent = isCut = false;
    for (const { ends } of wires) for (const end of ends) end.destroy();
    wires.clear();
  }
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    /** New connections go to this node. */
    point: (next) => (target = next),
    /** Every byte vanishes, and nothing is closed: a tunnel. */
    silence() {
      silent = true;
      for (const wire of wires) wire.silent = true;
    },
    /** Ends every connection, and each new one until `reset`. */
    cut() {
      reset();
      isCut = true;
    },
    reset,
  };
}
