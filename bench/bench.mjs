// Measures each adapter's overhead and prints medians, with the range in brackets.
//
//   npm run bench -- [--runs 5] [--adapters floor,pi] [--workloads cold,loop] [--json samples.json]
import { writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { allAdapters, isPeer, markdownTable, runWorker } from "./harness.mjs";
import { startModelServer } from "./model-server.mjs";
import { workloadNames } from "./workloads.mjs";

const string = { type: "string" };
const { values: flags } = parseArgs({ options: { runs: string, adapters: string, workloads: string, json: string } });
const adapters = flags.adapters?.split(",") ?? allAdapters();
const workloads = flags.workloads?.split(",") ?? workloadNames;

async function sample(adapter, workload, baseURL) {
  const before = process.cpuUsage();
  const { status, report, wallMs, stderr } = await runWorker({ adapter, workload, baseURL }, 120_000);
  if (status !== "done") throw new Error(`${adapter} ${workload}: ${status}\n${stderr}`);
  if (workload === "cold") return { wallMs, ...report };
  if (workload !== "crowd") return report;
  // The server runs in this process. If its CPU time nears the wall time, it was the bottleneck.
  const { user, system } = process.cpuUsage(before);
  return { ...report, serverCpuMs: (user + system) / 1000 };
}

const round = (value) => Number(value.toPrecision(3));

function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

function summarize(values) {
  const range = values.length > 1 ? ` (${round(Math.min(...values))}–${round(Math.max(...values))})` : "";
  return `${round(median(values))}${range}`;
}

const HEADLINES = [
  ["CPU per tool step, ms", "loop", "cpuMsPerStep"],
  ["CPU per step in a 200-step task, ms", "long", "cpuMsPerStep"],
  ["CPU per streamed delta, µs", "stream", "cpuUsPerDelta"],
  ["500 tasks at once, wall time, ms", "crowd", "wallMs"],
  ["500 tasks at once, peak memory, MB", "crowd", "rssMB"],
  ["Process start to first answer, ms", "cold", "wallMs"],
];

function ratioTable(samples, peers) {
  const rows = HEADLINES.filter(([, workload]) => samples[workload]).map(([label, workload, metric]) => {
    const of = (adapter) => median(samples[workload][adapter].map((metrics) => metrics[metric]));
    const [best] = peers.toSorted((a, b) => of(a) - of(b));
    const floor = samples[workload].floor ? round(of("floor")) : "";
    return [
      label,
      round(of("errand")),
      `${round(of(best))} (${best})`,
      floor,
      `${(of(best) / of("errand")).toFixed(1)}×`,
    ];
  });
  return markdownTable(["Workload", "Errand", "Best peer", "Bare loop", "Best peer ÷ Errand"], rows);
}

const server = await startModelServer();
const samples = {};
for (const workload of workloads) {
  const byAdapter = Object.fromEntries(adapters.map((adapter) => [adapter, []]));
  samples[workload] = byAdapter;
  const runs = Number(flags.runs ?? 5);
  // Adapters take turns, so that a slow spell of the machine hits all of them.
  for (let run = 0; run < runs; run++) {
    for (const adapter of adapters) byAdapter[adapter].push(await sample(adapter, workload, server.baseURL));
  }
}
server.close();

const rows = Object.entries(samples).flatMap(([workload, byAdapter]) =>
  Object.keys(byAdapter[adapters[0]][0]).map((metric) => [
    `${workload} ${metric}`,
    ...adapters.map((adapter) => summarize(byAdapter[adapter].map((metrics) => metrics[metric]))),
  ]),
);
console.log(markdownTable([`Node ${process.versions.node}`, ...adapters], rows));
const peers = adapters.filter(isPeer);
if (adapters.includes("errand") && peers.length > 0) console.log(`\n${ratioTable(samples, peers)}`);
if (flags.json) writeFileSync(flags.json, JSON.stringify(samples, null, 1));
