// Asks for things by what they are for. An answer is right if its first pick is of a category that would do.
import { readFileSync } from "node:fs";
import { openAssistant } from "./assistant.mjs";

/**
 * @param {string} file
 * @param {string} scratch
 * @param {import("errand").ModelSettings | undefined} model
 * @param {string | URL} labels
 */
export async function evaluateLoose(file, scratch, model, labels = new URL("loose-requests.json", import.meta.url)) {
  const { errand, byCode } = await openAssistant(file, scratch, model);
  /** @type {[string, string][]} Each request, with a pattern for the English names of those categories. */
  const requests = Object.entries(JSON.parse(readFileSync(labels, "utf8")));
  console.log(`\n${requests.length} loosely worded requests, by ${model?.name ?? "rules"}`);
  let [right, empty] = [0, 0];
  const times = [];
  for (const [query, categories] of requests) {
    const [started, called] = [performance.now(), /** @type {string[]} */ ([])];
    const task = await errand.submit({ query, user: query });
    for await (const event of task) if (event.type === "tool_call") called.push(JSON.stringify(event.args));
    const { picks, text } = await task.result().catch((error) => ({ picks: [], text: String(error) }));
    times.push(performance.now() - started);
    const product = byCode.get(picks[0]?.sourceId ?? "");
    if (!product) empty += 1;
    if (product && new RegExp(categories, "i").test(`${product.cat2Name.en} > ${product.cat3Name.en}`)) right += 1;
    else if (model) console.log(`  wrong: ${query} → ${text.split("\n")[0]}\n    ${called.join(", ")}`);
  }
  await errand.close();
  const median = times.sort((a, b) => a - b)[times.length >> 1]?.toFixed(0);
  console.log(
    `Right: ${right}. No pick: ${empty}. A wrong pick: ${requests.length - right - empty}. Median: ${median} ms.`,
  );
}
