import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { callersFolder, root, run } from "./lib/run.mjs";
import { buildCore, installNodeModules } from "./lib/setup.mjs";

const folder = join(root, "bench/adapters");
const options = /** @type {const} */ ({ adapters: { type: "string" }, workloads: { type: "string" } });
const { adapters, workloads } = parseArgs({ options, strict: false }).values;
const chosen = typeof adapters === "string" ? adapters.split(",") : readdirSync(folder);
const peers = chosen.map((name) => join(folder, name)).filter((path) => existsSync(join(path, "package-lock.json")));

buildCore();
if (!workloads) run(process.execPath, [join(root, "bench/catalog.mjs")]);
for (const peer of peers) installNodeModules(peer);
run(process.execPath, [join(root, "bench/bench.mjs"), ...process.argv.slice(2)], { cwd: callersFolder });
