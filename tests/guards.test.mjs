// The guards on a call and on its result, each through a whole run.
import assert from "node:assert/strict";
import { readdirSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ask, contentsOf, newFolder, open } from "./support/errand.mjs";
import { call, eventually, forever, say, startModel } from "./support/model.mjs";
import { define, resultsIn } from "./support/tools.mjs";

const LONG = Array.from({ length: 20_000 }, (_, n) => `${n}价`).join("");
const markerIn = (text) => JSON.parse(/call read_result with (\{.*?\})/.exec(text)[1]);
const spillFiles = (dataDir) =>
  readdirSync(join(dataDir, "spill"))
    .filter((name) => name !== "lock")
    .map((name) => join(dataDir, "spill", name));

/** The question is the call to make, and the answer is the result that the model saw. */
const obedient = ({ messages }) =>
  messages.at(-1).role === "user" ? call(JSON.parse(messages.at(-1).content)) : say(messages.at(-1).content);

async function withLongTool(t, options) {
  const { model } = await startModel(t, obedient);
  const dataDir = newFolder();
  const errand = await open(t, {
    dataDir,
    model: { ...model, contextTokens: 10_000_000 },
    tools: [define("long", () => LONG)],
    ...options,
  });
  const run = async (name, args, threadId = "t") =>
    (await ask(errand, JSON.stringify([name, args]), { threadId })).result.text;
  return { errand, dataDir, run };
}

test("a long result is cut to its ends, and the model can page through the whole", async (t) => {
  const { run, dataDir } = await withLongTool(t);
  const cut = await run("long", { key: "k" });
  const [, head, missing, tail] = /^(.*)\n\[(\d+) of \d+ bytes are cut.*\]\n(.*)$/.exec(cut);
  assert.ok(Buffer.byteLength(cut) <= 50_000 && LONG.startsWith(head) && LONG.endsWith(tail));
  assert.equal(Buffer.byteLength(head + tail) + Number(missing), Buffer.byteLength(LONG));
  assert.equal(statSync(spillFiles(dataDir)[0]).mode & 0o777, 0o600);

  let [whole, { id, offset }] = [head, markerIn(cut)];
  while (offset) {
    const [page, footer] = (await run("read_result", { id, offset })).split("\n");
    whole += page;
    offset = Number(/next offset is (\d+)/.exec(footer)?.[1]);
  }
  assert.equal(whole, LONG);
  assert.match(await run("read_result", { id, offset: 2 }), /^1价2价/);
  assert.match(await run("read_result", { id, offset: 0 }, "another thread"), /INVALID_ARGUMENTS/);
  assert.match(await run("read_result", { id: "../journal.db", offset: 0 }), /INVALID_ARGUMENTS/);
});

test("spill files go past the cap, after 7 days, and with their thread", async (t) => {
  const { run, errand, dataDir } = await withLongTool(t, { limits: { spillBytes: Buffer.byteLength(LONG) * 2 } });
  const age = ({ id }, days) =>
    utimesSync(join(dataDir, "spill", id), new Date(), new Date(Date.now() - days * 86_400_000));
  const oldest = markerIn(await run("long", { key: "a" }));
  age(oldest, 1);
  const [stale, fresh] = [markerIn(await run("long", { key: "b" })), markerIn(await run("long", { key: "c" }))];
  assert.equal(spillFiles(dataDir).length, 2);
  age(stale, 7.01);
  age(fresh, 6.99);
  const expired = [];
  for (const marker of [oldest, stale, fresh]) expired.push(/SPILL_EXPIRED/.test(await run("read_result", marker)));
  assert.deepEqual(expired, [true, true, false]);

  await errand.deleteThread("t");
  assert.deepEqual(spillFiles(dataDir), []);
  assert.ok(!contentsOf(dataDir).includes("19999"), "nothing of the thread is left on disk");
});

test("the model's key is removed from questions, results and errors, before they are cut or stored", async (t) => {
  const apiKey = "made-up-0123456789";
  const { model, requests } = await startModel(t, [call(["leaks", { key: "k" }], ["throws", { key: "k" }]), say("ok")]);
  const tools = [
    define("leaks", () => `${apiKey} `.repeat(9000)),
    define("throws", () => Promise.reject(new Error(apiKey))),
  ];
  const dataDir = newFolder();
  const { events } = await ask(await open(t, { dataDir, model: { ...model, apiKey }, tools }), `use ${apiKey}`);
  assert.ok(resultsIn(requests[1]).every((result) => result.includes("[redacted]")));
  assert.doesNotMatch(requests[1].text + JSON.stringify(events) + contentsOf(dataDir), /made-up|0123456789/);
});

test("a call that is cancelled as it is announced never runs", async (t) => {
  const { model } = await startModel(t, () => call(["pay", { key: "k" }]));
  let runs = 0;
  const errand = await open(t, { model, tools: [define("pay", () => runs++, { effect: "write" })] });
  let task;
  errand.on(({ type }) => type === "tool_call" && task.cancel());
  for (let n = 0; n < 20; n++) {
    task = await errand.submit({ query: "q" });
    for await (const { type, code } of task)
      if (type === "tool_result") assert.equal(code, "TOOL_ABORTED_BEFORE_DISPATCH");
  }
  assert.equal(runs, 0);
});

test("a tool that ignores its deadline is left behind, and its late result is dropped", async (t) => {
  const { promise: late, resolve: finish } = Promise.withResolvers();
  const { model, requests } = await startModel(t, [
    call(["slow", { key: "k" }]),
    say(() => finish("too late"), "ok"),
    say("ok"),
  ]);
  const errand = await open(t, { model, tools: [define("slow", () => late)], limits: { toolMs: 300 } });
  await ask(errand, "q", { threadId: "t" });
  await ask(errand, "q2", { threadId: "t" });
  assert.match(resultsIn(requests[2]).join("|"), /^Error TOOL_TIMEOUT.*may still be running[^|]*$/);
  assert.ok(!requests[2].text.includes("too late"));
});

test("the task's time limit is not the tool's timeout", async (t) => {
  const { model } = await startModel(t, [call(["slow", { key: "k" }])]);
  const errand = await open(t, {
    model,
    tools: [define("slow", () => new Promise(() => {}))],
    limits: { taskMs: 1000 },
  });
  const { result, ofType } = await ask(errand, "q");
  assert.deepEqual([ofType("tool_result")[0].code, result.reason], ["TOOL_ABORTED", "time_limit"]);
});

test("repeats earn reminders at 3, 5 and 8, which veto nothing, and a user's message resets the count", async (t) => {
  const spellings = ['{"key":"k","deep":{"a":1,"b":2}}', '{"deep":{"b":2,"a":1},"key":"k"}'];
  const { model, requests } = await startModel(t, () => call(["lookup", spellings[requests.length % 2]]));
  let runs = 0;
  const errand = await open(t, { model, tools: [define("lookup", () => ++runs)], limits: { steps: 9 } });
  for (const query of ["first", "second"]) {
    const reminders = (await ask(errand, query, { threadId: "t" })).ofType("reminder").map(({ text }) => text);
    assert.deepEqual(
      reminders.map((text) => /(\d+) times/.exec(text)[1]),
      ["3", "5", "8"],
    );
    assert.ok(reminders[0].length < reminders[1].length && reminders[1].length < reminders[2].length);
    assert.ok(requests[3].messages.at(-1).content.endsWith(reminders[0]));
  }
  assert.equal(runs, 18);
});

test("a question that could not be recorded does not show the key either", async (t) => {
  const apiKey = "made-up-0123456789";
  const { model, requests } = await startModel(t, [[forever]]);
  const options = { dataDir: newFolder(), model: { ...model, apiKey } };
  await (await open(t, options)).submit({ query: "q", threadId: "t" });
  await eventually(() => requests.length === 1);
  const { events, error } = await ask(await open(t, options), `use ${apiKey}`, { threadId: "t" });
  assert.deepEqual([error.code, events[0].query], ["THREAD_BUSY", "use [redacted]"]);
});
