// The timed workloads. Each runs inside worker.mjs and throws if an answer is wrong.
import { readFileSync } from "node:fs";

const RESULT_CHARS = 4096;
const FILLER = 'One line of a "tool result", about as long as a line of source code is.\n'.repeat(60);

function cpuMs() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

function peakRssMB() {
  // On Linux, maxRSS starts from the parent's peak; VmHWM does not.
  if (process.platform !== "linux") return process.resourceUsage().maxRSS / 1024;
  return /VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))[1] / 1024;
}

async function measure(work) {
  const [cpu, wall] = [cpuMs(), performance.now()];
  await work();
  return { cpuMs: cpuMs() - cpu, wallMs: performance.now() - wall };
}

async function repeat(times, task) {
  for (let i = 0; i < times; i++) await task();
}

/** Returns a function that runs one task and checks its text, deltas and tool calls. */
function makeTask(agentFor, { steps = 0, deltas = 8, latency = 0, onStep }) {
  const execute = async ({ key }) => {
    onStep?.();
    return `${key}\n${FILLER}`.slice(0, RESULT_CHARS);
  };
  const agent = agentFor(`work?steps=${steps}&deltas=${deltas}&latency=${latency}`, execute, { maxSteps: steps + 2 });
  const expected = `${steps} results, ${steps * RESULT_CHARS} chars.${" word".repeat(deltas - 1)}`;
  return async () => {
    let streamed = "";
    const onText = (delta) => {
      streamed += delta;
    };
    const { text, toolCalls } = await agent.run("Do the work.", { onText });
    if (text !== expected || streamed !== expected || toolCalls !== steps) {
      throw new Error(`wrong result after ${toolCalls} tool calls: ${text?.slice(0, 80)}`);
    }
  };
}

const workloads = {
  async cold(task) {
    await task({ steps: 1 })();
    return { cpuMs: cpuMs() };
  },
  async loop(task) {
    const run = task({ steps: 20 });
    await repeat(15, run);
    const { cpuMs } = await measure(() => repeat(25, run));
    return { cpuMsPerStep: cpuMs / (25 * 20) };
  },
  async long(task) {
    await repeat(15, task({ steps: 20 }));
    const marks = [];
    const run = task({ steps: 200, onStep: () => marks.push(cpuMs()) });
    const total = await measure(run);
    const [first, last] = [(marks[50] - marks[0]) / 50, (marks[199] - marks[149]) / 50];
    return { cpuMsPerStep: total.cpuMs / 200, first50: first, last50: last, growth: last / first };
  },
  async stream(task) {
    await repeat(5, task({ deltas: 2000 }));
    const { cpuMs } = await measure(task({ deltas: 20_000 }));
    return { cpuUsPerDelta: (cpuMs * 1000) / 20_000 };
  },
  async crowd(task) {
    await repeat(20, task({ steps: 5 }));
    const run = task({ steps: 5, latency: 50 });
    return measure(() => Promise.all(Array.from({ length: 500 }, run)));
  },
};

export const workloadNames = Object.keys(workloads);

export async function run({ workload }, agentFor) {
  const metrics = await workloads[workload]((options) => makeTask(agentFor, options));
  return { ...metrics, rssMB: peakRssMB() };
}
