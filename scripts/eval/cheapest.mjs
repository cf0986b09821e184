// Asks for the cheapest offer of random Price Watch products, through the addon with no model.
import { createHash } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Errand } from "errand";
import { step } from "../lib/run.mjs";
import { programPath } from "../lib/setup.mjs";
import { GROUPS } from "./wordings.mjs";

const PRODUCTS = 300;
const TARGET = 0.95;

/**
 * @typedef {Record<"en" | "zh-Hans" | "zh-Hant", string>} Texts
 * @typedef {{ code: string | number, brand: Texts, name: Texts, prices: { price: string }[], offers: unknown[] }} Product
 */

/**
 * Right means that product, by its code, at its lowest price.
 * @param {Product} product
 * @param {import("errand").Pick | undefined} pick
 */
function isRight({ code, prices }, pick) {
  const lowest = Math.min(...prices.map(({ price }) => Number(price)));
  return pick?.sourceId === String(code) && Number(pick.price?.amount) === lowest && pick.price?.currency === "HKD";
}

/**
 * Prints the scores, and says whether each reached the target.
 * @param {string} file
 * @param {string} seed
 */
export async function evaluateCheapest(file, seed) {
  /** @type {Product[]} */
  const all = JSON.parse(readFileSync(file, "utf8"));
  const products = all
    .filter(({ offers, prices }) => offers.length === 0 && prices.length > 0)
    .map((product) => ({ product, lot: createHash("sha256").update(`${seed} ${product.code}`).digest("hex") }))
    .sort((a, b) => a.lot.localeCompare(b.lot))
    .slice(0, PRODUCTS);

  const dataDir = mkdtempSync(join(tmpdir(), "errand-eval-"));
  process.once("exit", () => rmSync(dataDir, { recursive: true, force: true }));
  step(programPath("errand"), ["catalog", "import", file, "--data-dir", dataDir]);
  const errand = await Errand.open({ dataDir, shopping: true });

  console.log(`\nThe cheapest offer first, for ${products.length} products with no promotion (seed ${seed})`);
  let passes = products.length === PRODUCTS;
  for (const { name, language, wordings } of GROUPS) {
    const misses = [];
    for (const [index, { product }] of products.entries()) {
      const named = `${product.brand[language]} ${product.name[language]}`;
      const query = String(wordings[index % wordings.length]).replace("{}", () => named);
      const { picks } = await (await errand.submit({ query })).result();
      if (!isRight(product, picks[0]))
        misses.push(`${query} → ${picks[0]?.sourceId ?? "nothing"}, not ${product.code}`);
    }
    const right = products.length - misses.length;
    console.log(`${((100 * right) / products.length).toFixed(1).padStart(7)}%  ${right}/${products.length}  ${name}`);
    for (const miss of misses) console.log(`${" ".repeat(19)}missed: ${miss}`);
    passes &&= right >= TARGET * products.length;
  }
  await errand.close();
  return passes;
}
