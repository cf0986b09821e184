// The addon as a citizen of a Node process.
import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { Errand, ErrandError } from "errand";
import { ask, contentsOf, newFolder, open, script } from "./support/errand.mjs";
import { eventually, forever, say, startModel } from "./support/model.mjs";

test("bad options fail in open, and name what is wrong", async () => {
  const lookup = { name: "lookup", description: "", parameters: {}, effect: "read", execute() {} };
  const cases = [
    [{ dataDir: undefined }, /dataDir/],
    [{ shopping: false }, /model/],
    [{ colour: "red" }, /colour/],
    [{ limits: { steps: 0 } }, /limits\.steps/],
    [{ model: { baseUrl: "nowhere", name: "m" } }, /address/],
    [{ tools: [lookup, lookup] }, /twice/],
    [{ tools: [{ ...lookup, name: "item_search" }] }, /twice/],
    [{ tools: [{ ...lookup, effect: undefined }] }, /tools\[0\].*effect/],
    [{ tools: [{ ...lookup, execute: undefined }] }, /execute/],
    [{ tools: [{ ...lookup, parameters: { type: "thing" } }] }, /invalid schema/],
    [{ tools: [{ ...lookup, parameters: { "~standard": {} } }] }, /JSON Schema/],
  ];
  for (const [options, message] of cases) {
    const opening = Errand.open({ dataDir: newFolder(), shopping: true, ...options });
    await assert.rejects(opening, { code: "INVALID_OPTIONS", message });
  }
});

test("a key from the options or the environment is sent, and is never shown or stored", async (t) => {
  const { model, requests } = await startModel(t, () => say("ok"));
  const dataDir = newFolder();
  const errand = await open(t, {
    dataDir,
    model: { ...model, apiKey: "made-up-secret" },
    limits: { steps: undefined },
  });
  await ask(errand, "q");
  const settings = await errand.settings();
  assert.deepEqual([settings.model.apiKey, settings.limits.steps], ["[redacted]", 30]);
  assert.ok(!contentsOf(dataDir).includes("made-up-secret"));

  const fromEnvironment = await open(t, { model: { ...model, apiKey: { env: "ERRAND_TEST_KEY" } } });
  assert.equal((await ask(fromEnvironment, "q")).error.code, "AUTH");
  process.env.ERRAND_TEST_KEY = "from-the-environment";
  await ask(fromEnvironment, "q");
  assert.deepEqual(
    requests.map(({ headers }) => headers.authorization),
    ["Bearer made-up-secret", "Bearer from-the-environment"],
  );
});

test("a listener hears every task until it is removed, whatever another listener throws", async (t) => {
  const errand = await open(t, { shopping: true });
  const heard = [];
  const warned = once(process, "warning");
  const offBroken = errand.on(() => {
    offBroken();
    throw new Error("broken listener");
  });
  const off = errand.on((event) => heard.push(event));
  const { events } = await ask(errand, "kettle 😀".slice(0, -1));
  off();
  await ask(errand, "tent");
  assert.deepEqual(heard, events);
  assert.match((await warned)[0].message, /broken listener/);
});

test("close cancels what runs, and refuses what comes after", async (t) => {
  const { model } = await startModel(t, () => [forever]);
  const errand = await open(t, { model });
  await assert.rejects(errand.submit({ query: " " }), { code: "INVALID_INPUT" });
  await assert.rejects(errand.submit({ query: "q", signal: AbortSignal.abort() }), { code: "CANCELLED" });
  const task = await errand.submit({ query: "q" });
  const closing = errand.close();
  await assert.rejects(errand.submit({ query: "q" }), { code: "CLOSED" });
  await closing;
  await assert.rejects(task.result(), (error) => error instanceof ErrandError && error.code === "CANCELLED");
  await assert.rejects(errand.submit({ query: "q" }), { code: "CLOSED" });
});

test("a process stays alive for its task, exits when idle, and sends loopback past a proxy", async (t) => {
  const { model } = await startModel(t, [say(() => sleep(300), "late")]);
  const proxy = await startModel(t, []);
  const source = `
    import { Errand } from "errand";
    const errand = await Errand.open(${JSON.stringify({ dataDir: newFolder(), model })});
    errand.on((event) => event.type === "done" && console.log(event.result.text));
    await errand.submit({ query: "q" });
  `;
  const { status, stdout } = await script(source, { HTTP_PROXY: proxy.model.baseUrl, NO_PROXY: "", no_proxy: "" });
  assert.deepEqual([status, stdout, proxy.requests], [0, "late\n", []]);
});

test("terminating a worker mid-task ends its request", async (t) => {
  let closed = 0;
  const hold = (res) => once(res, "close").then(() => closed++);
  const { model, requests } = await startModel(t, () => say("text", hold));
  const source = `
    const { workerData } = require("node:worker_threads");
    import(workerData.entry).then(async ({ Errand }) => (await Errand.open(workerData.options)).submit({ query: "q" }));
  `;
  for (let round = 1; round <= 50; round++) {
    const workerData = {
      entry: new URL("../dist/index.mjs", import.meta.url).href,
      options: { dataDir: newFolder(), model },
    };
    const worker = new Worker(source, { eval: true, workerData });
    await eventually(() => requests.length === round);
    await worker.terminate();
  }
  await eventually(() => closed === 50);
});
