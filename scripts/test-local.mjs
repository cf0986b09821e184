import { run } from "./lib/run.mjs";
import { buildCore, buildInfer } from "./lib/setup.mjs";
import { ensureSystem } from "./lib/system.mjs";
import { makeModel } from "./models/make.mjs";

ensureSystem("test");
buildCore();
buildInfer();
const env = { ...process.env, TEST_MODEL: await makeModel("135m") };
const files = ["tasks", "server"].map((name) => `tests/local/${name}.test.mjs`);
run(process.execPath, ["--test", "--test-reporter=spec", "--test-concurrency=1", ...files], { env });
