import { runOnScreen } from "./lib/desktop.mjs";

const files = ["app", "system"].map((name) => `tests/desktop/${name}.test.mjs`);
runOnScreen("--test", "--test-reporter=spec", "--test-concurrency=1", ...files);
