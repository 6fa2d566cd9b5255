// Rewrites server-types.ts from a running debug build of the server.
import { writeFileSync } from "node:fs";
import { startNode, stopProcesses } from "../browser/harness/processes.js";
import { generateTypes, TYPES_FILE } from "./generate-types.js";

writeFileSync(TYPES_FILE, await generateTypes(await startNode()));
await stopProcesses();
