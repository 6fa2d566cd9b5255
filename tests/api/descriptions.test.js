// Holds real traffic against the OpenAPI document and the JSON Schemas that the node serves.
import Ajv from "ajv/dist/2020.js";
import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { startNode, startRedis, stopProcesses } from "../browser/harness/processes.js";
import { startProvider } from "../browser/harness/provider.js";
import { recordTraffic } from "./traffic.js";

after(stopProcesses);

/** Every copy of `value` in which one field, at any depth, has a shape that nothing in the API has. */
function* spoilt(value) {
  if (value === null || typeof value !== "object") return;
  for (const [key, field] of Object.entries(value)) {
    for (const wrong of [[[[0.5]]], ...spoilt(field)]) {
      yield Object.assign(structuredClone(value), { [key]: wrong });
    }
  }
}

/** The value is valid, and the schema says something about every one of its fields. */
function assertDescribes(validate, value) {
  assert.ok(validate(value), `${JSON.stringify(value)}: ${JSON.stringify(validate.errors)}`);
  for (const wrong of spoilt(value)) assert.ok(!validate(wrong), `a field is undescribed: ${JSON.stringify(wrong)}`);
}

/** The values of `type` that a schema of messages allows. */
function messageTypes(schema) {
  const tags = (part) => part.properties?.type?.enum ?? (part.oneOf ?? part.allOf ?? []).flatMap(tags);
  return new Set(tags(schema));
}

for (const store of ["the embedded store", "Redis"]) {
  describe(`on ${store}`, () => {
    const ajv = new Ajv({ strict: false, validateFormats: false });
    let traffic, openapi, client, server;

    before(async () => {
      const redis = store === "Redis" ? await startRedis() : undefined;
      const times = { "match.idle_forfeit_secs": 60, "match.nudge_after_secs": 1, "match.walk_away_after_secs": 1 };
      const provider = await startProvider("http://barricade.test");
      const node = await startNode({ redis, settings: { ...times, ...provider.settings, "limits.per_ip": true } });
      const documents = ["openapi.json", "schemas/client-message.json", "schemas/server-message.json"];
      [openapi, client, server] = await Promise.all(documents.map((path) => node.api(path)));
      traffic = await recordTraffic(node, provider);
    });

    const operationOf = ({ method, url }) => {
      const fits = (template) => new RegExp(`^${template.replace(/{\w+}/g, "[^/]+")}$`).test(url.pathname);
      const operation = openapi.paths[Object.keys(openapi.paths).find(fits)]?.[method.toLowerCase()];
      assert.ok(operation, `${method} ${url.pathname} is not in the document`);
      return operation;
    };
    const bodySchema = ({ content }) =>
      ajv.compile({ ...content["application/json"].schema, components: openapi.components });

    test("every request and answer is as the OpenAPI document says", () => {
      assert.match(openapi.openapi, /^3\.1\./);
      for (const exchange of traffic.exchanges) {
        const { url, body, status, answer } = exchange;
        const { parameters = [], requestBody, responses } = operationOf(exchange);
        const inQuery = parameters.filter((parameter) => parameter.in === "query").map(({ name }) => name);
        for (const name of url.searchParams.keys()) assert.ok(inQuery.includes(name), `${url} has ${name}`);
        if (body && status < 400) assertDescribes(bodySchema(requestBody), body);

        const response = responses[status] ?? (status >= 400 && responses.default);
        assert.ok(response, `${url.pathname} does not list ${status}`);
        if (answer === undefined) assert.equal(response.content, undefined);
        else assertDescribes(bodySchema(response), answer);
      }
    });

    test("every documented route was served", () => {
      const served = new Set(traffic.exchanges.filter(({ status }) => status < 400).map(operationOf));
      for (const [path, operations] of Object.entries(openapi.paths)) {
        if (path.endsWith(".json")) continue;
        for (const operation of Object.values(operations)) assert.ok(served.has(operation), path);
      }
    });

    test("every socket message is as its schema says, and every kind was seen", () => {
      for (const [schema, messages] of [
        [client, traffic.sent],
        [server, traffic.received],
      ]) {
        const validate = ajv.compile(schema);
        messages.forEach((message) => assertDescribes(validate, message));
        assert.deepEqual(new Set(messages.map(({ type }) => type)), messageTypes(schema));
      }
    });

    test("the client schema refuses what the server refuses", () => {
      const validate = ajv.compile(client);
      const act = traffic.sent.find(({ type }) => type === "act");
      for (const wrong of [{ type: "dance" }, { type: "sync" }, { ...act, action: "z0" }, { ...act, version: -1 }]) {
        assert.ok(!validate(wrong), JSON.stringify(wrong));
      }
    });
  });
}
