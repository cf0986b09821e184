import { delimiter, dirname } from "node:path";
import { nodeOf } from "./lib/nodes.mjs";
import { run } from "./lib/run.mjs";
import { buildCore, installNodeModules } from "./lib/setup.mjs";

// The conformance suite needs a newer Node than Errand does.
const node = Number.parseInt(process.versions.node, 10) >= 22 ? process.execPath : nodeOf(24);
if (node) {
  buildCore();
  installNodeModules("tests/mcp");
  const env = { ...process.env, PATH: dirname(node) + delimiter + process.env.PATH };
  run(node, ["--test", "--test-reporter=spec", "tests/mcp/conformance.test.mjs"], { env });
}
