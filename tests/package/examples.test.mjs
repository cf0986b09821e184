import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { root } from "../../scripts/lib/run.mjs";
import { newFolder } from "../support/errand.mjs";
import { redisFor } from "../support/replicas.mjs";

function start(t, name, env) {
  const options = {
    cwd: newFolder(),
    stdio: ["pipe", "pipe", "inherit"],
    env: { ...process.env, MODEL_URL: "", ...env },
  };
  const child = spawn(process.execPath, [join(root, "examples", name)], options);
  t.after(() => child.kill());
  return child;
}

for (const [name, expected] of [
  ["minimal.ts", /^Yes, three\.\nAs a number: 3\n$/],
  ["shopping.ts", /Kettle.* 21\.59 USD \(at_least\)/],
  ["approvals.ts", /Buy tea.*Run notes__add.*There are now 2 notes/s],
]) {
  test(name, async (t) => {
    const child = start(t, name);
    child.stdin.write("y\n");
    const [output, [status]] = await Promise.all([text(child.stdout), once(child, "exit")]);
    assert.match(output, expected);
    assert.equal(status, 0);
  });
}

test("service.ts: a question to one replica is followed on another, and resumed", async (t) => {
  const env = { FLEET: (await redisFor(t)).url, PORT: "0" };
  const address = async () =>
    `${(await once(createInterface(start(t, "service.ts", env).stdout), "line"))[0]}/threads/t`;
  const [one, other] = await Promise.all([address(), address()]);
  assert.equal((await fetch(other)).status, 400);
  assert.equal(await (await fetch(one, { method: "POST", body: "hello" })).text(), "started");
  assert.match(await (await fetch(other)).text(), /^id: 1\n.*"delta":"You said: hello".*"type":"done"/s);
  assert.match(await (await fetch(one, { headers: { "last-event-id": "2" } })).text(), /^id: 3\n.*"type":"done"/s);
});
