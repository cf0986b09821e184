// What the benchmarks share.
import { fork } from "node:child_process";
import { readdirSync } from "node:fs";

const adaptersDir = new URL("./adapters/", import.meta.url);
export const allAdapters = () => readdirSync(adaptersDir).sort((a, b) => (b === "floor") - (a === "floor"));
export const isPeer = (adapter) => adapter !== "floor" && adapter !== "errand";

/**
 * Runs one job in a fresh process whose environment holds no keys, proxies or tracing switches.
 * Resolves to { status: "done" | "hang" | "crash", report, wallMs, stderr }.
 */
export function runWorker(job, timeoutMs) {
  const start = performance.now();
  const child = fork(new URL("./worker.mjs", import.meta.url), [JSON.stringify(job)], {
    env: { NODE_ENV: "production", OPENAI_AGENTS_DISABLE_TRACING: "1", LANGSMITH_TRACING: "false" },
    stdio: ["ignore", "ignore", "pipe", "ipc"],
  });
  const outcome = { status: "crash", report: {}, stderr: "" };
  const timer = setTimeout(() => {
    outcome.status = "hang";
    child.kill("SIGKILL");
  }, timeoutMs);
  child.stderr.on("data", (data) => (outcome.stderr = (outcome.stderr + data).slice(0, 2000)));
  child.on("message", ({ done, ...report }) => {
    Object.assign(outcome.report, report);
    outcome.wallMs ??= performance.now() - start;
    if (done) outcome.status = "done";
  });
  return new Promise((resolve) =>
    child.on("close", () => {
      clearTimeout(timer);
      resolve(outcome);
    }),
  );
}

export const markdownTable = (header, rows) =>
  [header, header.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");

/** By nearest rank. */
export const percentile = (values, share) => values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1];

/** Stands in for a test's context, which the tests' helpers give their cleanups to. */
export function newScope() {
  const cleanups = [];
  return {
    after: (cleanup) => cleanups.unshift(cleanup),
    async end() {
      for (const cleanup of cleanups.splice(0)) await cleanup();
    },
  };
}
