// The page's engine, for tests that judge positions.
import { readFileSync } from "node:fs";
import { Engine } from "../../../web/engine/engine.js";

const wasm = await WebAssembly.instantiate(readFileSync(new URL("../../../web/engine/engine.wasm", import.meta.url)));
export const engine = new Engine(wasm.instance);
