// Runs mixed tasks with faults and cancellations in one Errand, and fails if anything grows. Linux only.
//
//   node --expose-gc bench/soak.mjs [tasks]
import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { newFolder, open } from "../tests/support/errand.mjs";
import { call, forever, hangUp, raw, say, startModel } from "../tests/support/model.mjs";
import { marked, newMark, seeded } from "../tests/support/processes.mjs";
import { define } from "../tests/support/tools.mjs";
import { markdownTable, newScope } from "./harness.mjs";

const TASKS = Number(process.argv[2] ?? 10_000);
const [AT_ONCE, ROUNDS, SPILL_BYTES] = [25, 10, 5_000_000];
/** Tokio keeps an idle blocking thread for 10 s. */
const SETTLE_MS = 11_000;

const random = seeded(1);
const pick = (list) => list[Math.floor(random() * list.length)];
const mark = newMark();
const sleeper = (more) => ({ command: "sh", args: ["-c", `sleep 60; : ${mark}`], ...more });
const bodies = {
  fine: () => "fine",
  throws: () => Promise.reject(new Error("no such thing")),
  huge: () => "价格".repeat(30_000),
  leaves: ({ spawn }) => spawn(sleeper()).then(() => "left running"),
  terminal: ({ spawn }) => spawn(sleeper({ terminal: { columns: 80, rows: 24 } })).then(() => "left running"),
};
const hangers = Array.from({ length: 200 }, (_, n) => define(`hang${n}`, forever, { timeoutMs: 50, parameters: {} }));
const keys = [...Array(14).fill("fine"), "throws", "throws", ...Object.keys(bodies)];
const calls = () => [
  ...Array(20).fill(["work", { key: pick(keys) }]),
  ["notes__say_back", { words: "hi" }],
  ["item_search", { query: "kettle" }],
  ["missing", {}],
  // One of many, so that their breakers stay shut for most of the run.
  [pick(hangers).name, { key: "k" }],
];
const faults = [
  { status: 503, headers: { "retry-after-ms": "1" } },
  { status: 401 },
  hangUp,
  [raw.chunk({ content: "cut" })],
  [raw.chunk({ content: "stalled" }), forever],
  raw.ending("length"),
];

const t = newScope();
const { model, requests } = await startModel(t, ({ tools }) => {
  requests.length = 0;
  if (random() < 0.06) return pick(faults);
  return tools && random() < 0.55 ? call(pick(calls()), pick(calls())) : say("An ", "answer.");
});
const dataDir = newFolder();
const errand = await open(t, {
  dataDir,
  shopping: true,
  model: { ...model, contextTokens: 20_000, price: { input: 1, output: 4 } },
  budget: { dayUsd: 1000 },
  queue: { normal: 12, heavy: 8, depth: AT_ONCE },
  tools: [define("work", ({ key }, context) => bodies[key](context)), ...hangers],
  mcp: {
    notes: {
      command: process.execPath,
      args: [fileURLToPath(new URL("../tests/fixtures/mcp-server.mjs", import.meta.url)), "modern"],
    },
  },
  limits: { modelIdleMs: 500, approvalMs: 20, spillBytes: SPILL_BYTES },
});

const seen = {};
errand.on(({ type, code, error, result }) => {
  const name = { tool_result: code ?? "tool ok", done: error?.code ?? result?.outcome, retry: type, compacted: type }[
    type
  ];
  if (name) seen[name] = (seen[name] ?? 0) + 1;
});

let started = 0;
async function work(until) {
  while (started < until) {
    // Three tasks share a thread, so some continue it and some replace one that is running.
    const threadId = `t${Math.floor(started++ / 150) * 50 + (started % 50)}`;
    const signal = random() < 0.15 ? AbortSignal.timeout(Math.floor(random() * 30)) : undefined;
    await (await errand.submit({ query: `task ${started}`, threadId, signal })).result().catch(() => {});
  }
}

const samples = [];
for (let round = 1; round <= ROUNDS; round++) {
  await Promise.all(Array.from({ length: AT_ONCE }, () => work((TASKS * round) / ROUNDS)));
  await sleep(SETTLE_MS);
  globalThis.gc();
  const status = readFileSync("/proc/self/status", "utf8");
  const spill = readdirSync(join(dataDir, "spill")).map((name) => statSync(join(dataDir, "spill", name)).size);
  samples.push({
    tasks: started,
    rssMB: Math.round(process.memoryUsage().rss / 2 ** 20),
    heapMB: Math.round(process.memoryUsage().heapUsed / 2 ** 20),
    descriptors: readdirSync("/proc/self/fd").length,
    threads: Number(/Threads:\s*(\d+)/.exec(status)[1]),
    processes: marked(mark).length,
    spillBytes: spill.reduce((sum, size) => sum + size, 0),
  });
}
console.log(markdownTable(Object.keys(samples[0]), samples.map(Object.values)), "\n", seen);
await t.end();

// One reading of memory swings by a sixth with no trend, so the two halves of the run are compared by their peaks.
const peaks = (half) =>
  Object.fromEntries(Object.keys(half[0]).map((name) => [name, Math.max(...half.map((it) => it[name]))]));
const [early, late] = [peaks(samples.slice(0, ROUNDS / 2)), peaks(samples.slice(ROUNDS / 2))];
assert.ok(late.rssMB <= early.rssMB * 1.15 && late.heapMB <= early.heapMB + 3, "memory grew");
assert.ok(
  late.descriptors <= early.descriptors + 2 && late.threads <= early.threads + 1,
  "descriptors or threads grew",
);
assert.ok(samples.every(({ processes, spillBytes }) => processes === 0 && spillBytes <= SPILL_BYTES));
