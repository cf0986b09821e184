// Times `submit` on three replicas that share a Redis, while they run 2,000 tasks.
import { crowd } from "../tests/support/replicas.mjs";
import { newScope, percentile } from "./harness.mjs";

for (const faults of [false, true]) {
  const t = newScope();
  const { times, ...outcome } = await crowd(t, { faults, clients: 8, workMs: 15 });
  await t.end();
  const [p50, p99] = [0.5, 0.99].map((share) => percentile(times, share).toFixed(2));
  console.log(
    `${faults ? "with" : "without"} faults: ${times.length} submits, p50 ${p50} ms, p99 ${p99} ms`,
    JSON.stringify(outcome),
  );
}
