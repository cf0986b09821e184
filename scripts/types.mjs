// Writes crates/node/js/protocol.ts from the Rust types.
import { run } from "./lib/run.mjs";

run("cargo", ["test", "--locked", "--test", "typescript"], { env: { ...process.env, ERRAND_WRITE_TYPES: "1" } });
