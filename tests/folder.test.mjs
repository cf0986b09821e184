// Processes that share a data folder, and no fleet.
import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { startHost } from "./support/doomed.mjs";
import { ask, cli, codeOf, newFolder, open } from "./support/errand.mjs";
import { call, eventually, forever, say, startModel } from "./support/model.mjs";
import { define } from "./support/tools.mjs";

test("status and the terminal show each task, and the terminal cancels one in another process", async (t) => {
  const { model } = await startModel(t, () => call(["nothing", {}], ["slow", { key: "k" }]));
  const dataDir = newFolder();
  const errand = await open(t, {
    dataDir,
    model: { ...model, price: { input: 1, output: 10 } },
    queue: { normal: 1 },
    tools: [define("slow", forever)],
  });
  const running = await errand.submit({ query: "first", threadId: "a", user: "u" });
  const waiting = await errand.submit({ query: "second", threadId: "b" });
  await eventually(async () => (await errand.status()).tasks[0].currentCall === "slow");
  const a = {
    threadId: "a",
    user: "u",
    title: "first",
    state: "running",
    step: 1,
    tier: "main",
    costUsd: 0.0002,
    currentCall: "slow",
  };
  const b = { threadId: "b", title: "second", state: "queued", step: 0, tier: "main", costUsd: 0 };
  const { tasks, counters } = await errand.status();
  assert.deepEqual(tasks, [
    { ...a, pool: "normal" },
    { ...b, pool: "normal", position: 1 },
  ]);
  assert.equal(counters.guardHits.allow_list, 1);
  const listed = async () =>
    JSON.parse((await cli(dataDir, ["task", "list", "--json"])).stdout).sort((x, y) => y.step - x.step);
  assert.deepEqual(await listed(), [a, b]);
  assert.match(
    (await cli(dataDir, ["task", "list"])).stdout,
    /a {2}user "u" {2}running {2}step 1 {2}main {2}\$0.0002 {2}in slow {2}"first"/,
  );
  assert.match((await cli(dataDir, ["ask", "kettle", "--thread", "b"])).stderr, /THREAD_BUSY/);

  assert.equal((await cli(dataDir, ["task", "cancel", "a"])).status, 1);
  assert.equal((await cli(dataDir, ["task", "cancel", "b"])).status, 0);
  assert.equal((await cli(dataDir, ["task", "cancel", "a", "--user", "u"])).status, 0);
  assert.deepEqual(
    [await codeOf(waiting.result()), await codeOf(running.result()), await listed()],
    ["CANCELLED", "CANCELLED", []],
  );
});

test("another process's live thread is neither repaired, run nor deleted, until that process dies", async (t) => {
  const { model, requests } = await startModel(t, [[forever], say("mine now")]);
  const options = { dataDir: newFolder(), model };
  const host = startHost(t, { options }, "t");
  await eventually(() => requests.length === 1);

  const errand = await open(t, options);
  const { error, events } = await ask(errand, "intrude", { threadId: "t" });
  assert.deepEqual(
    [error.code, error.retryable, events.map(({ type }) => type)],
    ["THREAD_BUSY", true, ["started", "done"]],
  );
  await assert.rejects(errand.deleteThread("t"), { code: "THREAD_BUSY" });

  host.kill("SIGKILL");
  await once(host, "exit");
  assert.equal((await ask(errand, "take over", { threadId: "t" })).result.text, "mine now");
  assert.deepEqual(
    requests[1].messages.map(({ content }) => content),
    ["work", "take over"],
  );
});
