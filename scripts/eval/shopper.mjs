// Puts generated tasks to the assistant through the addon, and checks its picks against the data.
import { readFileSync } from "node:fs";
import { openAssistant } from "./assistant.mjs";
import { makeTasks } from "./tasks.mjs";

const TARGET = 0.9;

/**
 * @typedef {import("./tasks.mjs").Product} Product
 * @typedef {import("errand").Result} TaskResult
 * @typedef {{ seed: string, count: number, wordings: string, model?: import("errand").ModelSettings }} Options
 */

/**
 * A pick that the data does not have at that price, or an amount in the text that nothing accounts for.
 * @param {TaskResult} result
 * @param {Map<string, Product>} byCode
 * @param {number[]} known The amounts that the conversation has had.
 */
function invents({ picks, text }, byCode, known) {
  const pricesOf = (/** @type {Product | undefined} */ it) => it?.prices.map(({ price }) => Number(price)) ?? [];
  if (picks.some((it) => !pricesOf(byCode.get(it.sourceId)).includes(Number(it.price?.amount)))) return true;
  const own = picks.flatMap(({ price, unitPrice }) => [Number(price?.amount), Number(unitPrice?.price.amount)]);
  // With no pick, the answer gives the nearest price and how far over it is.
  const near = picks.length > 0 ? [] : [...byCode.values()].flatMap(pricesOf);
  const founded = [...known, ...own, ...near, ...near.flatMap((price) => known.map((limit) => price - limit))];
  const said = [...text.matchAll(/(?:\$|HKD) ?([\d,]*\.?\d+)|([\d,]*\.?\d+) ?HKD/g)];
  const amounts = said.map(([, before, after]) => Number((before ?? after)?.replaceAll(",", "")));
  return amounts.some((amount) => !founded.some((it) => Math.abs(it - amount) < 0.011));
}

/**
 * Prints the scores, and says whether they reached the target. A model has no target for right answers.
 * @param {string} file
 * @param {string} scratch
 * @param {Options} options
 */
export async function evaluateShopper(file, scratch, { seed, count, wordings, model }) {
  const { errand, all, byCode } = await openAssistant(file, scratch, model);

  const outcomes = [];
  const tasks = makeTasks(all, JSON.parse(readFileSync(wordings, "utf8")), seed, count);
  console.log(`\n${count} shopping tasks, by ${model?.name ?? "rules"} (seed ${seed})`);
  for (const [number, { kind, language, queries, key }] of tasks.entries()) {
    const started = performance.now();
    /** @type {TaskResult[]} */
    const results = [];
    let threadId;
    let tokens = 0;
    const steps = [];
    const called = [];
    try {
      for (const query of queries) {
        /** @type {import("errand").Task} */
        const task = await errand.submit({ query, threadId, user: `shopper ${number}` });
        threadId = task.threadId;
        let calls = 0;
        for await (const event of task) {
          if (event.type === "tool_call") called.push(`${event.name} ${JSON.stringify(event.args)}`);
          if (event.type !== "step") continue;
          calls += 1;
          tokens += (event.usage?.inputTokens ?? 0) + (event.usage?.outputTokens ?? 0);
        }
        steps.push(calls);
        results.push(await task.result());
      }
    } catch (error) {
      console.log(`  failed: ${error}`);
    }
    const [last, earlier] = [results[queries.length - 1], results[queries.length - 2]?.picks ?? []];
    const { limits, isRight } = key(earlier);
    const breaks = (/** @type {import("errand").Pick} */ { price, sourceId }) =>
      Number(price?.amount) > (limits.max ?? Infinity) ||
      (!!limits.notBrand && byCode.get(sourceId)?.brand.en === limits.notBrand);
    const asked = (queries.join(" ").match(/\d+(\.\d+)?/g) ?? []).map(Number);
    const known = [...asked, ...earlier.map(({ price }) => Number(price?.amount))];
    const faults = {
      wrong: !last || !isRight(last),
      broken: !!last?.picks.some(breaks),
      invented: results.some((result) => invents(result, byCode, known)),
    };
    const names = Object.entries(faults).flatMap(([name, isSo]) => (isSo ? [name] : []));
    if (names.length > 0) console.log(`  ${names.join(", ")}: ${queries.join(" ⏎ ")} → ${last?.text.split("\n")[0]}`);
    if (names.length > 0 && model) console.log(`    ${called.join(", ")}`);
    outcomes.push({ kind, language, ...faults, steps, tokens, ms: performance.now() - started });
  }
  await errand.close();
  return report(outcomes, model ? 0 : TARGET);
}

/**
 * @param {{ kind: string, language: string, wrong: boolean, broken: boolean, invented: boolean,
 *   steps: number[], tokens: number, ms: number }[]} outcomes
 * @param {number} target
 */
function report(outcomes, target) {
  const groups = [...new Set(outcomes.map(({ kind }) => kind)), ...new Set(outcomes.map(({ language }) => language))];
  for (const group of [...groups, "all"]) {
    const own = outcomes.filter(({ kind, language }) => [kind, language, "all"].includes(group));
    const right = own.filter(({ wrong }) => !wrong).length;
    console.log(`${((100 * right) / own.length).toFixed(1).padStart(7)}%  ${right}/${own.length}  ${group}`);
  }
  const count = (/** @type {"wrong" | "broken" | "invented"} */ fault) => outcomes.filter((it) => it[fault]).length;
  const median = (/** @type {number[]} */ values) => values.sort((a, b) => a - b)[values.length >> 1]?.toFixed(0);
  const steps = outcomes.flatMap((it) => it.steps);
  console.log(`Broken constraints: ${count("broken")}. Invented facts: ${count("invented")}.`);
  console.log(`Model calls for a question: median ${median(steps)}, most ${Math.max(...steps)}.`);
  console.log(
    `Median task: ${median(outcomes.map((it) => it.tokens))} tokens, ${median(outcomes.map((it) => it.ms))} ms.`,
  );
  console.log(`The first task, with nothing warm: ${outcomes[0]?.ms.toFixed(0)} ms.`);
  return count("broken") + count("invented") === 0 && count("wrong") <= (1 - target) * outcomes.length;
}
