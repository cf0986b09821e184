// npm run eval -- DATA_DIR [--seed N] [--schemas DIR] [--tasks N] [--wordings FILE] [--model NAME [--provider NAME] [--base-url URL]]
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { evaluatePages } from "./eval/pages.mjs";
import { callersFolder, fail, root, run } from "./lib/run.mjs";
import { buildCore, buildInfer } from "./lib/setup.mjs";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    seed: { type: "string", default: "1" },
    schemas: { type: "string" },
    tasks: { type: "string", default: "312" },
    wordings: { type: "string" },
    model: { type: "string" },
    provider: { type: "string" },
    "base-url": { type: "string" },
  },
});
const dataDir = positionals[0] ?? fail("name the folder of evaluation data: npm run eval -- DATA_DIR");
const priceWatch = resolve(callersFolder, dataDir, "pricewatch/pricewatch-2026-06-01.json");
if (!existsSync(priceWatch)) fail(`${priceWatch} is missing. docs/performance.md says what it is.`);
const count = Number(values.tasks);
if (!Number.isInteger(count) || count < 1) fail("--tasks needs a whole number above 0.");
const { provider, "base-url": baseUrl } = values;
if (values.model && !provider && !baseUrl) fail("--model needs --provider or --base-url.");
const name = values.model && provider === "local" ? resolve(callersFolder, values.model) : values.model;
const model = name ? { name, provider, baseUrl } : undefined;
const wordings = values.wordings
  ? resolve(callersFolder, values.wordings)
  : join(root, "scripts/eval/wordings-tuned.json");

buildCore();
if (provider === "local") buildInfer();
const data = resolve(callersFolder, dataDir);
const scratch = mkdtempSync(join(tmpdir(), "errand-eval-"));
process.once("exit", () => rmSync(scratch, { recursive: true, force: true }));
// The addon can be imported only once it is built.
const { evaluateCheapest } = await import("./eval/cheapest.mjs");
const { evaluateUcp } = await import("./eval/ucp.mjs");
const { evaluateLoose } = await import("./eval/loose.mjs");
const { evaluateShopper } = await import("./eval/shopper.mjs");

/** The parts that a model makes no difference to. */
async function evaluateRules() {
  const example = ["run", "--quiet", "--locked", "--release", "--example"];
  run("cargo", [...example, "evaluate", "scripts/eval/notes", join(data, "titles")]);
  run("cargo", [...example, "evaluate_market", data]);
  const schemas = resolve(callersFolder, values.schemas ?? join(data, "../reference/schemas"));
  if (!existsSync(schemas))
    console.log(`UCP: not checked, since ${schemas} is missing. Name the folder with --schemas.`);
  return [
    evaluatePages(join(data, "pages"), scratch),
    !existsSync(schemas) || (await evaluateUcp(schemas, scratch)),
    await evaluateCheapest(priceWatch, scratch, values.seed),
  ];
}

const passed = model ? [] : await evaluateRules();
passed.push(await evaluateShopper(priceWatch, scratch, { seed: values.seed, count, wordings, model }));
await evaluateLoose(priceWatch, scratch, model);
if (passed.includes(false)) fail("a score is below its target.");
