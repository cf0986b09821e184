import { requireNode, run } from "./lib/run.mjs";
import { buildCore, installNodeModules } from "./lib/setup.mjs";

requireNode(22, 0, "the MCP conformance suite needs Node 22 or later.");
buildCore();
installNodeModules("tests/mcp");
run(process.execPath, ["--test", "--test-reporter=spec", "tests/mcp/conformance.test.mjs"]);
