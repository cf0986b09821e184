// Times `submit` on three replicas that share a Redis, while they run 2,000 tasks.
import { crowd } from "../tests/support/replicas.mjs";

for (const faults of [false, true]) {
  const cleanups = [];
  const { times, ...outcome } = await crowd(
    { after: (cleanup) => cleanups.unshift(cleanup) },
    { faults, clients: 8, workMs: 15 },
  );
  for (const cleanup of cleanups) await cleanup();
  times.sort((a, b) => a - b);
  const [p50, p99] = [0.5, 0.99].map((share) => times[Math.floor(times.length * share)].toFixed(2));
  console.log(
    `${faults ? "with" : "without"} faults: ${times.length} submits, p50 ${p50} ms, p99 ${p99} ms`,
    JSON.stringify(outcome),
  );
}
