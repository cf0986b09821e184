import { run } from "./lib/run.mjs";
import { buildCore } from "./lib/setup.mjs";

buildCore();
run(process.execPath, ["bench/growth.mjs", ...process.argv.slice(2)]);
