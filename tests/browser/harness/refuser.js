// Stands in a page's socket and refuses the messages that a test names, as an overloaded node does.
import { until } from "./processes.js";

/** `refusal` overrides the fields of each refusal. Give `prepare` to `visit`. */
export function refuser(refusal = {}) {
  const sent = [];
  let refusedTypes = [];
  let hiddenTypes = [];
  let latest;
  const toPage = (message) => latest.send(JSON.stringify(message));
  const count = (type, refused) => sent.filter((each) => each.type === type && each.refused === refused).length;
  return {
    prepare: (page) =>
      page.routeWebSocket(/ws$/, (socket) => {
        const server = socket.connectToServer();
        latest = socket;
        server.onMessage((text) => hiddenTypes.includes(JSON.parse(text).type) || socket.send(text));
        socket.onMessage((text) => {
          const { type, match } = JSON.parse(text);
          const refused = refusedTypes.includes(type);
          sent.push({ type, refused });
          if (!refused) return server.send(text);
          toPage({ type: "refused", code: "unavailable", message: "Not now.", match, retry_in_ms: 100, ...refusal });
        });
      }),
    /** From now on, refuses these types and no others. */
    refuse: (...types) => (refusedTypes = types),
    /** From now on, keeps the node's messages of these types from the page. */
    hide: (...types) => (hiddenTypes = types),
    /** Waits until the page has repeated a refused message. */
    repeated: (type) => until(`a repeat of ${type}`, () => count(type, true) >= 2),
    refused: (type) => count(type, true),
    /** How many of this type reached the node. */
    passed: (type) => count(type, false),
    tell: toPage,
    drop: () => latest.close(),
  };
}
