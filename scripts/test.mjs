import { readdirSync } from "node:fs";
import { join } from "node:path";
import { root, run } from "./lib/run.mjs";
import { buildCore } from "./lib/setup.mjs";
import { ensureSystem } from "./lib/system.mjs";

ensureSystem("core", "test");
buildCore();
run("cargo", ["test", "--locked"]);
const files = readdirSync(join(root, "tests")).filter((name) => name.endsWith(".test.mjs"));
run(process.execPath, [
  "--test",
  "--test-reporter=spec",
  "--test-concurrency=3",
  ...files.map((name) => join("tests", name)),
]);
