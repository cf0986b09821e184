import { run } from "./lib/run.mjs";
import { buildCore } from "./lib/setup.mjs";
import { ensureSystem } from "./lib/system.mjs";

ensureSystem("test");
buildCore();
run(process.execPath, ["bench/fleet.mjs"]);
