// A real Redis on loopback, for a test or a benchmark.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";

/**
 * Set REDIS_SERVER to try another program, such as valkey-server.
 * @param {string[]} options
 */
export async function startRedis(...options) {
  const spare = createServer().listen(0, "127.0.0.1");
  await once(spare, "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (spare.address());
  await once(spare.close(), "close");
  const folder = mkdtempSync(join(tmpdir(), "errand-redis-"));
  const args = [
    "--bind",
    "127.0.0.1",
    "--port",
    String(port),
    "--dir",
    folder,
    "--save",
    "",
    "--appendonly",
    "yes",
    ...options,
  ];

  /** @type {import("node:child_process").ChildProcess | undefined} */
  let server;
  const start = () =>
    new Promise((resolve, reject) => {
      server = spawn(process.env.REDIS_SERVER ?? "redis-server", args, { stdio: ["ignore", "pipe", "inherit"] });
      server.on("error", reject).on("exit", () => reject(new Error("Redis did not start")));
      server.stdout?.on("data", (text) => /Ready to accept/.test(text) && resolve(undefined));
    });
  const kill = async () => server?.kill("SIGKILL") && (await once(server, "exit"));
  const wipe = () => rmSync(join(folder, "appendonlydir"), { recursive: true });
  await start();
  return {
    url: `redis://127.0.0.1:${port}`,
    start,
    kill,
    wipe,
    signal: (/** @type {NodeJS.Signals} */ signal) => server?.kill(signal),
    close: () => kill().then(() => rmSync(folder, { recursive: true })),
  };
}
