// Reading threads, and following a task again.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { ask, codeOf, follow, newFolder, open } from "./support/errand.mjs";
import { call, eventually, forever, say, startModel } from "./support/model.mjs";
import { define } from "./support/tools.mjs";

const pause = () => sleep(40);
const untimed = (events) => events.map(({ at, ...event }) => event);

test("threads are listed, read and deleted, each user's apart", async (t) => {
  const { model } = await startModel(t, () => say("a ", pause, "reply"));
  const errand = await open(t, { model });
  for (const [query, threadId, user] of [
    ["Red kettle", "a", "u"],
    ["Blue tent", "b", "u"],
    ["Other", "a", "v"],
    ["Nobody's", "a"],
  ]) {
    await ask(errand, query, { threadId, user });
  }
  const titles = async (options) => (await errand.threads(options)).map(({ title }) => title);
  assert.deepEqual(
    [
      await titles({ user: "u" }),
      await titles({ user: "u", limit: 1 }),
      await titles({ user: "u", words: "KETTLE" }),
      await titles(),
    ],
    [["Blue tent", "Red kettle"], ["Blue tent"], ["Red kettle"], ["Nobody's"]],
  );
  const { events, running } = await errand.thread("a", { user: "v" });
  assert.deepEqual(
    [events.map((it) => it.query ?? it.delta ?? it.type), running],
    [["Other", "a reply", "step", "done"], false],
  );

  await errand.deleteThread("a", { user: "u" });
  assert.deepEqual(
    [await titles({ user: "u" }), (await errand.thread("a", { user: "u" })).events],
    [["Blue tent"], []],
  );
  const refused = [
    errand.follow("b", { user: "v" }),
    errand.follow("b"),
    errand.threads({ user: "" }),
    errand.deleteThread("a", { user: "" }),
  ];
  assert.deepEqual(await Promise.all(refused.map(codeOf)), Array(4).fill("INVALID_INPUT"));
});

test("from any seq, after a restart too, a follower gets exactly the events that it lacks", async (t) => {
  const { model } = await startModel(t, [
    call(["look", { key: "k" }]),
    say("一 ", pause, "two ", pause, "three"),
    say("so ", pause, "far", ...call(["look", { key: "k" }])),
    call(["look", { key: "l" }]),
  ]);
  const options = { dataDir: newFolder(), model, tools: [define("look", () => "seen")], limits: { steps: 2 } };
  const before = await open(t, options);
  const turns = [await ask(before, "first", { threadId: "t" }), await ask(before, "second", { threadId: "t" })];
  assert.deepEqual([turns[0].ofType("text").length > 1, turns[1].result.outcome], [true, "fallback"]);
  await before.close();

  const errand = await open(t, options);
  for (const { events, result } of turns) {
    for (const [at, { seq }] of events.entries()) {
      const task = await errand.follow("t", { after: seq });
      assert.deepEqual(
        untimed((await follow(task)).events),
        untimed(events.slice(Math.min(at + 1, events.length - 1))),
      );
      assert.deepEqual(await task.result(), result);
    }
  }
  assert.deepEqual(untimed((await follow(await errand.follow("t"))).events), untimed(turns[1].events));
});

test("a follower answers for a task that nobody was reading, and its signal leaves the task running", async (t) => {
  const { model } = await startModel(t, [call(["look", { key: "k" }]), call(["save", { key: "k" }]), say("saved")]);
  const errand = await open(t, {
    model,
    tools: [define("look", () => "seen"), define("save", () => "ok", { effect: "write" })],
  });
  const { threadId } = await errand.submit({ query: "q", attended: true });
  await eventually(async () => (await errand.thread(threadId)).events.at(-1)?.type === "approval");
  const leaving = new AbortController();
  const left = await errand.follow(threadId, { signal: leaving.signal });
  leaving.abort();
  const seen = [];
  for await (const event of left) seen.push(event);
  assert.deepEqual([seen.at(-1).error.code, seen.at(-1).seq], ["CANCELLED", seen.at(-2).seq]);
  const { ofType, result } = await follow(await errand.follow(threadId));
  assert.deepEqual([ofType("tool_result").map(({ preview }) => preview), result.text], [["seen", "ok"], "saved"]);
});

test("a task in another runtime is followed and cancelled", async (t) => {
  const { model, requests } = await startModel(t, [[forever]]);
  const options = { dataDir: newFolder(), model };
  const [here, there] = [await open(t, options), await open(t, options)];
  const task = await there.submit({ query: "q", threadId: "t" });
  await eventually(() => requests.length === 1);
  const followed = await here.follow("t");
  followed.cancel();
  assert.deepEqual((await follow(followed)).events, (await follow(task)).events);
  assert.equal(await codeOf(followed.result()), "CANCELLED");
});

test("a reader that comes late to a long task misses nothing, though memory has only the latest events", async (t) => {
  let step = 0;
  const { promise: held, resolve: release } = Promise.withResolvers();
  const calls = () => call(...Array.from({ length: 50 }, (_, n) => ["look", { key: `${step}.${n}` }]));
  const { model } = await startModel(t, () => (++step <= 60 ? calls() : say(() => held, "done")));
  const errand = await open(t, {
    model: { ...model, contextTokens: 10_000_000 },
    tools: [define("look", () => "seen")],
    limits: { steps: 99 },
  });
  const heard = [];
  errand.on((event) => heard.push(event));
  const task = await errand.submit({ query: "long", threadId: "t" });
  await eventually(() => step > 60);
  const late = await errand.follow("t");
  assert.deepEqual(
    (await errand.status()).tasks.map(({ title, step }) => [title, step]),
    [["long", 61]],
  );
  release();
  await task.result();
  assert.ok(heard.length > 6000);
  for (const reader of [task, late]) assert.deepEqual((await follow(reader)).events, heard);
  await errand.close();
  assert.deepEqual(
    (await follow(task)).events.map(({ error }) => error.code),
    ["CLOSED"],
  );
});

test("in a crowd, a second loop over a task gives what the first gave", async (t) => {
  const { model } = await startModel(t, ({ messages }) =>
    messages.length < 6 ? [...say("one", pause, "more").slice(0, 3), ...call(["look", { key: "k" }])] : say("ok"),
  );
  const crowd = 100;
  const errand = await open(t, { model, tools: [define("look", () => "seen")], queue: { normal: crowd } });
  const tasks = await Promise.all(Array.from({ length: crowd }, () => errand.submit({ query: "q" })));
  const runs = await Promise.all(tasks.map((task) => follow(task)));
  for (const { task, events, ofType } of runs) {
    assert.equal(ofType("tool_result").length, 2);
    assert.deepEqual(untimed((await follow(task)).events), untimed(events));
  }
  await errand.close();
  const again = await Promise.all(tasks.map((task) => follow(task)));
  assert.ok(
    again.some(({ error }) => error?.code === "CLOSED"),
    "they came from the journal",
  );
});
