// npm run bench:local -- MODEL.gguf LLAMA_SERVER
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { availableParallelism } from "node:os";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { chunksOf, startInfer } from "./lib/infer.mjs";
import { callersFolder, fail } from "./lib/run.mjs";
import { buildInfer } from "./lib/setup.mjs";

const ROUNDS = 5;
const TOKEN = crypto.randomUUID();
const [file, program] = process.argv.slice(2);
if (!file || !program)
  fail("name a model and the server to compare with: npm run bench:local -- MODEL.gguf LLAMA_SERVER");
const [model, threads] = [resolve(callersFolder, file), String(availableParallelism())];
buildInfer();

async function startLlama() {
  const spare = createServer().listen(0, "127.0.0.1");
  await once(spare, "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (spare.address());
  await once(spare.close(), "close");
  const args = ["-m", model, "--host", "127.0.0.1", "--port", `${port}`, "-c", "4096", "-np", "1", "-t", threads];
  const child = spawn(program ?? "", [...args, "--jinja", "--reasoning", "off"], {
    cwd: callersFolder,
    stdio: "ignore",
  });
  while (!(await fetch(`http://127.0.0.1:${port}/health`).catch(() => undefined))?.ok) {
    if (child.exitCode !== null) fail(`${program} ended before it was ready.`);
    await sleep(200);
  }
  return { child, url: `http://127.0.0.1:${port}/v1/chat/completions` };
}

/**
 * Tokens a second, as a client sees them. Each round's prompt differs from its start, so that no cache helps.
 * @param {string} url
 * @param {number} round
 */
async function measure(url, round) {
  const list = Array.from({ length: 48 }, (_, at) => `Crate ${round * 48 + at} holds ${at + 3} jars.`).join(" ");
  const messages = [{ role: "user", content: `${list} Write a long story about these crates.` }];
  const body = { messages, stream: true, stream_options: { include_usage: true }, temperature: 0, max_tokens: 64 };
  const started = performance.now();
  const response = await fetch(url, {
    method: "POST",
    headers: { authorization: `Bearer ${TOKEN}` },
    body: JSON.stringify(body),
  });
  let [first, last, read, written] = [0, 0, 0, 0];
  for await (const { choices, usage } of chunksOf(response)) {
    if (choices[0]?.delta.content) last = performance.now();
    first ||= last;
    if (usage)
      [read, written] = [usage.prompt_tokens - usage.prompt_tokens_details.cached_tokens, usage.completion_tokens];
  }
  return { reading: (read * 1000) / (first - started), writing: ((written - 1) * 1000) / (last - first) };
}

/** @type {{ url: string, child: import("node:child_process").ChildProcess }[]} */
const servers = [];
process.once("exit", () => servers.map(({ child }) => child.kill()));
servers.push(await startInfer(model, TOKEN, `--threads=${threads}`));
servers.push(await startLlama());
/** @type {Record<"reading" | "writing", number>[][]} */
const speeds = [[], []];
// They take turns, so that a busy moment falls on both. The first round warms them up.
for (let round = 0; round <= ROUNDS; round++) {
  for (const [at, { url }] of servers.entries()) speeds[at]?.push(await measure(url, round));
}
console.log("| Tokens a second | errand-infer | llama-server | Ratio |\n| --- | --- | --- | --- |");
for (const part of /** @type {const} */ (["reading", "writing"])) {
  const [ours = 0, theirs = 0] = speeds.map(
    (all) =>
      all
        .slice(1)
        .map((it) => it[part])
        .sort((a, b) => a - b)[ROUNDS >> 1],
  );
  console.log(`| ${part} | ${ours.toFixed(1)} | ${theirs.toFixed(1)} | ${((100 * ours) / theirs).toFixed(0)}% |`);
}
process.exit();
