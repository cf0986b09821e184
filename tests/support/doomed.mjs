import { spawn } from "node:child_process";
import { fileURLToPath } from "node:url";

export function startHost(t, job, threadId) {
  const fixture = fileURLToPath(new URL("../fixtures/doomed-host.mjs", import.meta.url));
  const host = spawn(process.execPath, [fixture, JSON.stringify(job), threadId], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  t.after(() => host.kill("SIGKILL"));
  return host;
}
