import { run } from "./lib/run.mjs";
import { buildCore, installNodeModules } from "./lib/setup.mjs";

buildCore();
installNodeModules("tests/mcp");
run(process.execPath, ["--test", "--test-reporter=spec", "tests/mcp/conformance.test.mjs"]);
