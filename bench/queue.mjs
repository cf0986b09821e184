// How long short tasks wait while long ones fill their pool and its queue, beside the same load on a single pool.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { ask, open } from "../tests/support/errand.mjs";
import { call, say, startModel } from "../tests/support/model.mjs";
import { define } from "../tests/support/tools.mjs";
import { markdownTable, newScope, percentile } from "./harness.mjs";

const [SHORT_TASKS, SHORT_EVERY_MS, LONG_STEPS, MODEL_MS, EARLIER_TURNS] = [1000, 20, 20, 20, 8];
/** As many as the heavy pool and its queue hold. */
const LONG_THREADS = 3 + 8;

async function measure(queue) {
  const t = newScope();
  const { model, requests } = await startModel(t, ({ messages }) => {
    requests.length = 0;
    const asked = messages.findLastIndex(({ role }) => role === "user");
    const steps = (messages.length - asked - 1) / 2;
    const isDone = messages[asked].content !== "long" || steps === LONG_STEPS;
    return [() => sleep(MODEL_MS), ...(isDone ? say("ok") : call(["look", { key: `${steps}` }]))];
  });
  const errand = await open(t, {
    model: { ...model, price: { input: 1, output: 4 } },
    budget: { dayUsd: 1000 },
    tools: [define("look", () => "a line of a result\n".repeat(50))],
    queue,
  });
  const threads = Array.from({ length: LONG_THREADS }, (_, n) => `long-${n}`);
  for (const threadId of threads)
    for (let turn = 0; turn < EARLIER_TURNS; turn++) await ask(errand, "hello", { threadId });

  let isOver = false;
  const keepBusy = async (threadId) => {
    while (!isOver) await ask(errand, "long", { threadId }).catch(() => sleep(1));
  };
  const long = threads.map(keepBusy);
  const { pools } = await errand.status();
  assert.equal(pools.normal.active + pools.normal.waiting + pools.heavy.active + pools.heavy.waiting, LONG_THREADS);

  /** From the call to `submit` until `started` is heard. */
  const wait = async (n) => {
    const start = performance.now();
    for await (const { type } of await errand.submit({ query: "short", threadId: `short-${n}` })) {
      if (type === "started") return performance.now() - start;
    }
  };
  const waits = [];
  for (let n = 0; n < SHORT_TASKS; n++, await sleep(SHORT_EVERY_MS))
    waits.push(wait(n).catch(({ code }) => assert.equal(code, "QUEUE_FULL")));
  const started = (await Promise.all(waits)).filter((ms) => ms !== undefined);
  isOver = true;
  await t.end();
  await Promise.all(long);
  return [...[0.5, 0.99].map((share) => percentile(started, share).toFixed(1)), SHORT_TASKS - started.length];
}

console.log(
  markdownTable(
    ["Pools", "Median wait, ms", "p99 wait, ms", `Refused, of ${SHORT_TASKS}`],
    [
      ["Normal 5 and heavy 3, with 8 places each", ...(await measure({}))],
      ["One of 8, with 16 places", ...(await measure({ normal: 8, depth: 16, heavyAfterTurns: 1_000_000 }))],
    ],
  ),
);
