// Opens the assistant on the Price Watch file.
import { mkdtempSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Errand } from "errand";
import { step } from "../lib/run.mjs";
import { programPath } from "../lib/setup.mjs";

/**
 * @param {string} file
 * @param {string} scratch
 * @param {import("errand").ModelSettings | undefined} model
 */
export async function openAssistant(file, scratch, model) {
  /** @type {import("./tasks.mjs").Product[]} */
  const all = JSON.parse(readFileSync(file, "utf8"), (key, value) => (key === "code" ? String(value) : value));
  const dataDir = mkdtempSync(join(scratch, "shopper-"));
  step(programPath("errand"), ["catalog", "import", file, "--data-dir", dataDir]);
  const errand = await Errand.open({ dataDir, shopping: true, model, infer: { command: programPath("errand-infer") } });
  return { errand, all, byCode: new Map(all.map((product) => [product.code, product])) };
}
