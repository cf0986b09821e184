// Asks for the cheapest offer of random Price Watch products, through the addon with no model.
import { createHash } from "node:crypto";
import { openAssistant } from "./assistant.mjs";
import { GROUPS } from "./wordings.mjs";

const PRODUCTS = 300;
const TARGET = 0.95;

/**
 * Right means that product, by its code, at its lowest price.
 * @param {import("./tasks.mjs").Product} product
 * @param {import("errand").Pick | undefined} pick
 */
function isRight({ code, prices }, pick) {
  const lowest = Math.min(...prices.map(({ price }) => Number(price)));
  return pick?.sourceId === code && Number(pick.price?.amount) === lowest && pick.price?.currency === "HKD";
}

/**
 * Prints the scores, and says whether each reached the target.
 * @param {string} file
 * @param {string} scratch
 * @param {string} seed
 */
export async function evaluateCheapest(file, scratch, seed) {
  const { errand, all } = await openAssistant(file, scratch, undefined);
  const products = all
    .filter(({ offers, prices }) => offers.length === 0 && prices.length > 0)
    .map((product) => ({ product, lot: createHash("sha256").update(`${seed} ${product.code}`).digest("hex") }))
    .sort((a, b) => a.lot.localeCompare(b.lot))
    .slice(0, PRODUCTS);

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
