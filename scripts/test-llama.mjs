import { callersFolder, root, run } from "./lib/run.mjs";
import { buildCore } from "./lib/setup.mjs";

const command = process.argv.slice(2);
if (command.length === 0) {
  console.error("Give the server and a model that calls tools: npm run test:llama -- llama-server -m MODEL.gguf");
  process.exit(2);
}
buildCore();
const files = ["formats", "prompt"].map((name) => `${root}/tests/llama/${name}.test.mjs`);
run(process.execPath, ["--test", "--test-reporter=spec", "--test-concurrency=1", ...files], {
  cwd: callersFolder,
  env: { ...process.env, LLAMA_COMMAND: JSON.stringify(command) },
});
