// The package as others get it: packed, from git, on each runtime, and in the examples. Name some parts to run only those.
import { join } from "node:path";
import { nodeOf } from "./lib/nodes.mjs";
import { fail, nodeTool, root, run, say } from "./lib/run.mjs";
import { buildCore, installNodeModules } from "./lib/setup.mjs";
import { ensureSystem } from "./lib/system.mjs";

const ELECTRONS_NODE = 24;
const ADDON_TESTS = ["adapters", "addon", "follow", "loop", "threads", "typed"].map(
  (name) => `./tests/${name}.test.mjs`,
);
const nodeTest = ["--test", "--test-reporter=spec"];
/** @param {string} name */
const tool = (name) => join(root, "tests/package/node_modules", name);

const parts = {
  packed: () => run(process.execPath, [...nodeTest, "tests/package/packed.test.mjs"]),
  examples() {
    installNodeModules("examples");
    for (const project of ["examples", "examples/electron"])
      nodeTool("typescript/bin/tsc", "--noEmit", "--project", project);
    run(process.execPath, [...nodeTest, "tests/package/examples.test.mjs"]);
  },
  runtimes() {
    const node = nodeOf(ELECTRONS_NODE);
    if (node) run(node, [...nodeTest, ...ADDON_TESTS]);
    const platform = `${process.platform}-${process.arch}`;
    say("Bun");
    for (const file of ADDON_TESTS)
      run(tool(`@oven/bun-${platform.replace("arm64", "aarch64")}/bin/bun`), ["test", "--timeout=60000", file]);
    say("Deno");
    const deno = tool(`@deno/${platform}${process.platform === "linux" ? "-glibc" : ""}/deno`);
    const env = { ...process.env, DENO_NO_UPDATE_CHECK: "1" };
    for (const file of ADDON_TESTS) run(deno, ["test", "--allow-all", "--no-check", "--no-lock", file], { env });
  },
  git: () => run(process.execPath, [...nodeTest, "tests/package/git.test.mjs"]),
};

const chosen = process.argv.slice(2);
if (!chosen.every((name) => name in parts)) fail(`the parts are ${Object.keys(parts).join(", ")}.`);
ensureSystem("test");
buildCore();
installNodeModules("tests/package");
for (const [name, part] of Object.entries(parts)) if (chosen.length === 0 || chosen.includes(name)) part();
