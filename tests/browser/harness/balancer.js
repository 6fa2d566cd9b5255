// A TCP proxy between a browser and the nodes: a load balancer, and a network that a test can break.
import { once } from "node:events";
import { connect, createServer } from "node:net";

export async function startBalancer(node) {
  const wires = new Set();
  let target = node;
  let silent = false;

  const server = createServer((browser) => {
    const backend = connect(Number(new URL(target.url).port), "127.0.0.1");
    const wire = { silent, ends: [browser, backend] };
    wires.add(wire);
    for (const [from, to] of [wire.ends, wire.ends.toReversed()]) {
      from.setNoDelay();
      from.on("data", (chunk) => wire.silent || to.write(chunk));
      from.on("error", () => {});
      from.on("close", () => wire.silent || to.end());
    }
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");

  /** Ends every connection, and lets new ones through. */
  function reset() {
    silent = false;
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
    reset,
  };
}
