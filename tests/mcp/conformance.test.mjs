// Errand against the protocol makers' own suite and reference server.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { ask, newFolder, open } from "../support/errand.mjs";
import { call, say, startModel } from "../support/model.mjs";
import { resultsIn } from "../support/tools.mjs";

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const suite = (...args) =>
  spawnSync(process.execPath, [path("./node_modules/@modelcontextprotocol/conformance/dist/index.js"), ...args], {
    encoding: "utf8",
    cwd: newFolder(),
  });

// The other extensions are ones that Errand does not declare.
const listed = [...suite("list", "--client").stdout.matchAll(/^ {2}- ([\w/-]+) \[(.*)\]/gm)];
const scenarios = listed.filter(
  ([, name, versions]) => versions !== "extension" || name === "auth/client-credentials-basic",
);

test("the suite lists its scenarios", () => assert.equal(scenarios.length, 39));

for (const [, scenario, versions] of scenarios) {
  for (const version of versions.split(",")) {
    test(`${scenario}, ${version}`, () => {
      const command = `node ${path("../fixtures/conformance-client.mjs")}`;
      const { status, stdout, stderr } = suite(
        "client",
        "--command",
        command,
        "--scenario",
        scenario,
        ...(version === "extension" ? [] : ["--spec-version", version]),
      );
      assert.equal(status, 0, stdout + stderr);
      assert.match(stdout + stderr, /Passed: ([1-9]\d*)\/\1, 0 failed/);
    });
  }
}

test("the reference server from npm answers through a whole task", async (t) => {
  const calls = call(["everything__echo", { message: "你好" }], ["everything__get-sum", { a: 2, b: 3 }]);
  const { model, requests } = await startModel(t, [calls, say("ok")]);
  const everything = { command: "npx", args: ["--no", "mcp-server-everything"], cwd: path(".") };
  await ask(await open(t, { model, mcp: { everything } }), "q");
  assert.match(resultsIn(requests[1]).join("|"), /^Echo: 你好\|.*\b5\b/);
});
