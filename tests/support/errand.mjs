import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { startRedis } from "../../scripts/lib/redis.mjs";
import { root } from "../../scripts/lib/run.mjs";
import { programPath } from "../../scripts/lib/setup.mjs";

const scratch = mkdtempSync(join(tmpdir(), "errand-test-"));
process.once("exit", () => rmSync(scratch, { recursive: true, force: true }));

// No test may look for model servers at their usual ports.
process.env.ERRAND_MODEL_SERVERS = "";

export const newFolder = () => mkdtempSync(join(scratch, "data-"));

/** A data folder with these settings saved in it. */
export function folderWith(settings) {
  const folder = newFolder();
  writeFileSync(join(folder, "settings.json"), JSON.stringify(settings));
  return folder;
}

/** Every byte under a folder, to look for what must not be there. */
export const contentsOf = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), "latin1"))
    .join("");

const redis = process.env.TEST_STORE === "redis" && (await startRedis());
if (redis) after(redis.close);

/** With TEST_STORE=redis, the runtimes that share a data folder are one fleet. */
export function onStore({ dataDir = newFolder(), ...options }) {
  return { dataDir, fleet: redis ? { url: redis.url, prefix: `${dataDir}:`, leaseMs: 3000 } : undefined, ...options };
}

export async function open(t, options = {}) {
  const { Errand } = await import("errand");
  const errand = await Errand.open(onStore(options));
  t.after(() => errand.close());
  return errand;
}

export const codeOf = (promise) =>
  promise.then(
    () => "no error",
    ({ code }) => code,
  );

/** Runs a task to its end. */
export const ask = async (errand, query, { approves, ...options } = {}) =>
  follow(await errand.submit({ query, ...options }), approves);

/** `approves` answers each approval. */
export async function follow(task, approves = true) {
  const events = [];
  for await (const event of task) {
    events.push(event);
    if (event.type === "approval") await task.respond(event.id, approves !== false);
  }
  const { result, error } = events.at(-1);
  return { task, events, result, error, ofType: (type) => events.filter((event) => event.type === type) };
}

function finish(program, args, env, input) {
  return new Promise((resolve) => {
    execFile(program, args, { cwd: root, env: { ...process.env, ...env }, timeout: 60_000 }, (error, stdout, stderr) =>
      resolve({ status: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
    )
      .stdin.on("error", () => {})
      .end(input);
  });
}

export const cli = (dataDir, args, env, input) =>
  finish(programPath("errand"), args, { ERRAND_DATA_DIR: dataDir, ...env }, input);

/** Runs a module in a process of its own, inside the package. */
export function script(source, env) {
  const flags = process.versions.deno
    ? ["eval", "--no-lock"]
    : process.versions.bun
      ? ["--eval"]
      : ["--input-type=module", "--eval"];
  return finish(process.execPath, [...flags, source], env);
}

/** Starts `errand`, and stops it with the test. */
export function startCli(t, dataDir, args, env) {
  const options = { stdio: ["ignore", "pipe", "ignore"], env: { ...process.env, ...env } };
  const child = spawn(programPath("errand"), [...args, "--data-dir", dataDir], options);
  t.after(() => child.kill("SIGKILL"));
  const firstLine = async () => (await once(createInterface(child.stdout), "line"))[0];
  return { child, firstLine };
}
