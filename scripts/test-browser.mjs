import { run } from "./lib/run.mjs";
import { buildCore } from "./lib/setup.mjs";
import { ensureSystem } from "./lib/system.mjs";

ensureSystem("test", "browserTest");
buildCore();
run(process.execPath, ["--test", "--test-reporter=spec", "tests/browser/screens.test.mjs"]);
