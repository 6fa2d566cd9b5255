// Turns a node's OpenAPI document and message schemas into the types that the page is checked against.
import assert from "node:assert/strict";
import openapiTS, { astToString } from "openapi-typescript";
import { format } from "prettier";
import ts from "typescript";

export const TYPES_FILE = new URL("server-types.ts", import.meta.url);
const HEADER = "// Generated from the server's descriptions by `npm run types --prefix tests`. Do not edit.\n";

/**
 * A seat is described as an integer from 0 to 1, which is `0 | 1` to the page.
 * @param {import("openapi-typescript").SchemaObject} schema
 * @returns {ts.TypeNode | undefined}
 */
function seatType({ type, minimum, maximum }) {
  if (minimum !== 0 || maximum !== 1 || !type.includes("integer")) return undefined;
  const { factory } = ts;
  const values = [factory.createNumericLiteral(0), factory.createNumericLiteral(1)];
  if (type.includes("null")) values.push(factory.createNull());
  return factory.createUnionTypeNode(values.map(factory.createLiteralTypeNode));
}

/**
 * Comments and handlers' names are left out, so that only a change on the wire changes the text.
 * @param {{api(path: string): Promise<any>}} node
 * @returns {Promise<string>}
 */
export async function generateTypes(node) {
  const api = await node.api("openapi.json");
  for (const name of ["client-message", "server-message"]) {
    const text = JSON.stringify(await node.api(`schemas/${name}.json`));
    const { title, oneOf, $defs } = JSON.parse(text.replaceAll("#/$defs/", "#/components/schemas/"));
    for (const [key, schema] of Object.entries({ ...$defs, [title]: { oneOf } })) {
      api.components.schemas[key] ??= schema;
      assert.deepEqual(api.components.schemas[key], schema, `two different types are named ${key}`);
    }
  }
  for (const operation of Object.values(api.paths).flatMap(Object.values)) delete operation.operationId;
  const types = await openapiTS(api, { transform: seatType, rootTypes: true, rootTypesNoSchemaPrefix: true });
  const source = astToString(types, { formatOptions: { removeComments: true } });
  return format(HEADER + source, { parser: "typescript", printWidth: 120, objectWrap: "collapse" });
}
