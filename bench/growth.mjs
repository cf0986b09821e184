// Times each job at one size and at ten times that, to show whether the cost grows faster than the job.
// Arguments choose jobs by name. Each sample is a fresh process, which also holds the scripted model and shop.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { jobs } from "./growth-jobs.mjs";
import { newScope } from "./harness.mjs";

const SAMPLES = 3;

async function sample(name, size) {
  const t = newScope();
  const run = await jobs[name].prepare(t, size);
  const started = performance.now();
  await run();
  const ms = performance.now() - started;
  await t.end();
  console.log(JSON.stringify({ ms, megabytes: process.resourceUsage().maxRSS / 1024 }));
}

function median(name, size) {
  const args = [fileURLToPath(import.meta.url), "--sample", name, String(size)];
  const samples = Array.from({ length: SAMPLES }, () => JSON.parse(execFileSync(process.execPath, args)));
  return samples.sort((a, b) => a.ms - b.ms)[SAMPLES >> 1];
}

const args = process.argv.slice(2);
if (args[0] === "--sample") await sample(args[1], Number(args[2]));
else {
  console.log("| Job | n | ms at n ÷ 10 | ms at n | Growth | Peak MB at n |\n| --- | --- | --- | --- | --- | --- |");
  for (const name of args.length > 0 ? args : Object.keys(jobs)) {
    const { label, size } = jobs[name] ?? assert.fail(`the jobs are ${Object.keys(jobs).join(", ")}`);
    const [small, large] = [median(name, size / 10), median(name, size)];
    const figures = [small.ms.toFixed(1), large.ms.toFixed(1), `${(large.ms / small.ms).toFixed(1)}×`];
    console.log(`| ${[label, size.toLocaleString("en"), ...figures, large.megabytes.toFixed(0)].join(" | ")} |`);
  }
}
