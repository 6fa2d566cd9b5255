// tsc checks the page against server-types.ts. This checks that file against the server.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { startNode, stopProcesses } from "../browser/harness/processes.js";
import { generateTypes, TYPES_FILE } from "./generate-types.js";

after(stopProcesses);

test("the page's types are the server's; if not, run `npm run types --prefix tests`", async () => {
  assert.equal(readFileSync(TYPES_FILE, "utf8"), await generateTypes(await startNode()));
});
