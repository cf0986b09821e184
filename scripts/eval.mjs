// npm run eval -- DATA_DIR [--seed N]
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { callersFolder, fail, run } from "./lib/run.mjs";
import { buildCore } from "./lib/setup.mjs";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { seed: { type: "string", default: "1" } },
});
const dataDir = positionals[0] ?? fail("name the folder of evaluation data: npm run eval -- DATA_DIR");
const priceWatch = resolve(callersFolder, dataDir, "pricewatch/pricewatch-2026-06-01.json");
if (!existsSync(priceWatch)) fail(`${priceWatch} is missing. docs/performance.md says what it is.`);

buildCore();
const titles = resolve(callersFolder, dataDir, "titles");
run("cargo", [
  "run",
  "--quiet",
  "--locked",
  "--release",
  "-p",
  "errand-guard",
  "--example",
  "evaluate",
  "scripts/eval/notes",
  titles,
]);
// The addon can be imported only once it is built.
const { evaluateCheapest } = await import("./eval/cheapest.mjs");
if (!(await evaluateCheapest(priceWatch, values.seed))) fail("a score is below its target.");
