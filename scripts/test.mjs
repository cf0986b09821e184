import { readdirSync } from "node:fs";
import { join } from "node:path";
import { root, run, say } from "./lib/run.mjs";
import { buildCore } from "./lib/setup.mjs";
import { ensureSystem } from "./lib/system.mjs";

/** What must hold wherever the threads are kept. */
const ON_EITHER_STORE = ["admission", "budget", "compaction", "crash", "follow", "loop", "subtasks", "threads"];

ensureSystem("core", "test");
buildCore();
run("cargo", ["test", "--locked"]);
const runner = ["--test", "--test-reporter=spec", "--test-concurrency=3"];
const files = readdirSync(join(root, "tests")).filter((name) => name.endsWith(".test.mjs"));
run(process.execPath, [...runner, ...files.map((name) => join("tests", name))]);
say("the same tests, on Redis");
run(process.execPath, [...runner, ...ON_EITHER_STORE.map((name) => `tests/${name}.test.mjs`)], {
  env: { ...process.env, TEST_STORE: "redis" },
});
