// The long forms of the crash test and the leak test.
import { run } from "./lib/run.mjs";
import { buildCore } from "./lib/setup.mjs";

buildCore();
run(process.execPath, ["--test", "--test-reporter=spec", "tests/crash.test.mjs"], {
  env: { ...process.env, KILLS: "200" },
});
run(process.execPath, ["--expose-gc", "bench/soak.mjs"]);
