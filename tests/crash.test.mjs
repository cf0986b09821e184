// Kills a host at seeded random moments. KILLS and SEED make a longer or another run.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { startHost } from "./support/doomed.mjs";
import { ask, newFolder, onStore, open } from "./support/errand.mjs";
import { call, say, startModel } from "./support/model.mjs";
import { marked, newMark, seeded } from "./support/processes.mjs";
import { isWellFormed, resultsIn } from "./support/tools.mjs";

const KILLS = Number(process.env.KILLS ?? 20);
const KILLS_PER_THREAD = 5;

test(`${KILLS} kills lose no step, repeat no write, and leave no open call and no process`, async (t) => {
  const random = seeded(Number(process.env.SEED ?? 1));
  let keys = 0;
  const some = (...names) => call(...names.map((name) => [name, { key: `k${++keys}` }]));
  const { model, requests } = await startModel(t, ({ messages }) => {
    if (messages.at(-1).content === "report") return say("ok");
    return messages.at(-1).role === "user" ? some("start", "pay") : some("look", "look", "pay", "pay");
  });
  // In a fleet a dead host keeps its thread until its lease runs out, and the next would never reach a call.
  const { fleet, ...options } = onStore({ model });
  const job = {
    options: { ...options, fleet: fleet && { ...fleet, leaseMs: 500 } },
    ledger: join(newFolder(), "ledger"),
    mark: newMark(),
  };
  writeFileSync(job.ledger, "");

  const [heard, threads] = [[], new Set()];
  for (let kill = 0; kill < KILLS; kill++) {
    const threadId = `t${Math.floor(kill / KILLS_PER_THREAD)}`;
    threads.add(threadId);
    const host = startHost(t, job, threadId);
    await once(host.stdout, "readable");
    const output = host.stdout.toArray();
    await sleep(random() ** 2 * 150);
    host.kill("SIGKILL");
    assert.equal((await once(host, "close"))[1], "SIGKILL");
    await sleep(fleet ? 500 : 0);
    heard.push(
      ...Buffer.concat(await output)
        .toString()
        .split("\n")
        .slice(1, -1),
    );
  }
  await sleep(5000);
  assert.deepEqual(marked(job.mark), []);

  const errand = await open(t, options);
  const fates = new Map();
  for (const threadId of threads) {
    assert.equal((await ask(errand, "report", { threadId })).result.text, "ok");
    const calls = requests.at(-1).messages.flatMap(({ tool_calls = [] }) => tool_calls);
    for (const [index, result] of resultsIn(requests.at(-1)).entries())
      fates.set(JSON.parse(calls[index].function.arguments).key, result);
  }
  const recorded = new Set(fates.values());
  const paid = readFileSync(job.ledger, "utf8").split("\n").slice(0, -1);
  assert.ok(requests.every(isWellFormed));
  assert.deepEqual(
    heard.filter((result) => !recorded.has(result)),
    [],
  );
  assert.equal(new Set(paid).size, paid.length);
  assert.deepEqual(
    paid.filter((key) => !/^paid|TOOL_OUTCOME_UNKNOWN/.test(fates.get(key))),
    [],
  );
  assert.deepEqual(
    [...fates].filter(([key, fate]) => fate.startsWith("paid") && !paid.includes(key)),
    [],
  );

  const count = (code) => [...fates.values()].filter((fate) => fate.includes(code)).length;
  assert.ok(paid.length > 0 && count("TOOL_OUTCOME_UNKNOWN") > 0, "some kills came mid-call");
  t.diagnostic(
    `${fates.size} calls, ${paid.length} writes, ${count("TOOL_OUTCOME_UNKNOWN")} unknown, ${count("TOOL_NOT_STARTED")} not started`,
  );
});
