// The llama-server that `npm run test:llama` names, started on a free loopback port.
import { spawn } from "node:child_process";
import { once } from "node:events";
import http from "node:http";
import { eventually } from "../support/model.mjs";

export async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

export async function startLlama(after, ...more) {
  const probe = http.createServer();
  const port = await listen(probe);
  await once(probe.close(), "close");
  const [program, ...args] = JSON.parse(process.env.LLAMA_COMMAND);
  const server = spawn(
    program,
    [...args, "--host", "127.0.0.1", "--port", port, "--jinja", "-np", "1", "--temp", "0", ...more],
    { stdio: "ignore" },
  );
  after(() => server.kill("SIGKILL"));
  await eventually(
    () =>
      fetch(`http://127.0.0.1:${port}/health`).then(
        ({ ok }) => ok,
        () => false,
      ),
    "llama-server",
  );
  return port;
}
