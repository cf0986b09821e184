// Several replicas, each with a data folder of its own, on a real Redis.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { ask, codeOf, contentsOf, follow, newFolder, open, script } from "./support/errand.mjs";
import { call, eventually, forever, gatedModel, say, startModel, using } from "./support/model.mjs";
import { crowd, redisFor, startReplica } from "./support/replicas.mjs";
import { define, resultsIn } from "./support/tools.mjs";

const pair = (t, options) => Promise.all([open(t, options), open(t, options)]);
const isUp = async (errand) => (await codeOf(errand.status())) === "no error";

test("a Redis that may lose data is refused, unless that is accepted by name", async (t) => {
  const { url } = await redisFor(t, "--appendonly", "no", "--maxmemory-policy", "allkeys-lru");
  const join = (fleet) => open(t, { shopping: true, fleet });
  await assert.rejects(join(url), { code: "INVALID_OPTIONS", message: /noeviction, or add "eviction"/ });
  await assert.rejects(join({ url, accept: ["eviction"] }), { message: /appendonly to yes, or add "no_append_only"/ });
  assert.ok((await ask(await join({ url, accept: ["eviction", "no_append_only"] }), "kettle")).result.picks.length > 0);
  for (const fleet of ["nowhere", { url, accept: ["all"] }, { url, leaseMs: 1 }])
    assert.equal(await codeOf(join(fleet)), "INVALID_OPTIONS");
});

test("its password is never shown, and a wrong one is named as such", async (t) => {
  const [password, dataDir] = ["made-up-password-1", newFolder()];
  const { url } = await redisFor(t, "--requirepass", password);
  const join = (password) => open(t, { dataDir, shopping: true, fleet: url.replace("//", `//:${password}@`) });
  assert.ok(!(JSON.stringify(await (await join(password)).settings()) + contentsOf(dataDir)).includes(password));
  assert.deepEqual(
    [await codeOf(join("wrong")), await codeOf(open(t, { shopping: true, fleet: url }))],
    ["AUTH", "AUTH"],
  );
});

test("replicas share slots, threads and duplicates", async (t) => {
  const { model, release, asked } = await gatedModel(t);
  const [a, b] = await pair(t, { model, fleet: (await redisFor(t)).url, queue: { normal: 1, depth: 2 } });
  const first = await a.submit({ query: "first", user: "u" });
  const thread = { threadId: first.threadId, user: "u" };
  const [copy, same, queued] = [
    await b.submit({ query: "first", user: "u" }),
    await b.submit({ query: "first", ...thread }),
    await b.submit({ query: "old", threadId: "t" }),
  ];
  assert.deepEqual(
    [copy, same, queued].map(({ admission }) => admission),
    ["duplicate", "already_running", "queued"],
  );
  const replacement = await a.submit({ query: "new", threadId: "t" });
  assert.equal(await codeOf(queued.result()), "CANCELLED");
  assert.deepEqual((await b.status()).pools.normal, { active: 1, waiting: 1, capacity: 1 });
  assert.equal(await codeOf(b.deleteThread("t")), "THREAD_BUSY");

  await release("first");
  await release("new");
  assert.deepEqual([await copy.result(), await same.result()], [await first.result(), await first.result()]);
  await replacement.result();
  assert.ok((await ask(b, "now go on", thread)).events[0].seq > 1);
  assert.deepEqual(asked(), ["first", "new", "now go on"]);
});

test("any replica answers a task's approval, and only for its own user", async (t) => {
  const { model } = await startModel(t, [call(["look", { key: "k" }]), call(["save", { key: "k" }]), say("saved")]);
  const tools = [define("look", () => "seen"), define("save", () => "ok", { effect: "write" })];
  const [a, b] = await pair(t, { model, tools, fleet: (await redisFor(t)).url });
  const { threadId } = await a.submit({ query: "q", user: "u", attended: true });
  assert.equal(await codeOf(b.follow(threadId, { user: "v" })), "INVALID_INPUT");
  const { ofType, result } = await follow(await b.follow(threadId, { user: "u" }));
  assert.deepEqual([ofType("tool_result").at(-1).preview, result.text], ["ok", "saved"]);
});

test("replicas share the day's spending and their breakers, with one that joins later too", async (t) => {
  const down = () => Promise.reject(Object.assign(new Error("down"), { status: 503 }));
  const { model } = await startModel(t, ({ messages }) => {
    const { role, content } = messages.at(-1);
    if (content === "spend") return using({ prompt_tokens: 1, completion_tokens: 0, cost: 2 }, say("dear"));
    return role === "user" ? call(["flaky", { key: "k" }]) : say("no luck");
  });
  const options = { model, tools: [define("flaky", down)], fleet: (await redisFor(t)).url };
  const [a, b] = await pair(t, options);
  const codeFrom = async (errand) => {
    await errand.status();
    return (await ask(errand, "try")).ofType("tool_result")[0].code;
  };
  const codes = [
    await codeFrom(a),
    await codeFrom(b),
    await codeFrom(a),
    await codeFrom(b),
    await codeFrom(await open(t, options)),
  ];
  assert.deepEqual(codes, [...Array(3).fill("TOOL_FAILED"), "CIRCUIT_OPEN", "CIRCUIT_OPEN"]);

  await ask(a, "spend", { user: "u" });
  assert.deepEqual(
    [(await ask(b, "more", { user: "u" })).result.reason, (await b.status()).spentTodayUsd],
    ["budget", 2],
  );
});

test("a replica that stops loses its slot and its thread, and on waking can write nothing more", async (t) => {
  const { model, requests } = await startModel(t, [
    call(["work", { ms: 1500 }]),
    say("next"),
    say("again"),
    say("back"),
  ]);
  const options = { model, fleet: { url: (await redisFor(t)).url, leaseMs: 1000 }, queue: { normal: 1 } };
  const [sleeper, errand] = [await startReplica(t, options), await open(t, { ...options, fleet: options.fleet.url })];
  await sleeper.submit({ query: "first", threadId: "t" });
  await eventually(async () => (await errand.thread("t")).events.at(-1)?.type === "tool_call");
  sleeper.child.kill("SIGSTOP");
  const [followed, waiter] = [await errand.follow("t"), await errand.submit({ query: "next" })];
  assert.deepEqual(
    [waiter.admission, await codeOf(followed.result()), (await waiter.result()).text],
    ["queued", "INTERRUPTED", "next"],
  );
  await ask(errand, "again", { threadId: "t" });
  assert.match(resultsIn(requests[2])[0], /TOOL_OUTCOME_UNKNOWN/);
  // A reader may have had streamed events that are on no record.
  assert.equal(await codeOf((await errand.follow("t", { after: 500 })).result()), "INTERRUPTED");

  const before = await errand.thread("t");
  sleeper.child.kill("SIGCONT");
  assert.equal(await eventually(() => sleeper.ended.get("t")), "INTERRUPTED");
  await eventually(async () => !(await sleeper.submit({ query: "back", threadId: "u" })).code);
  assert.deepEqual([await eventually(() => sleeper.ended.get("u")), await errand.thread("t")], ["answered", before]);
});

test("with Redis down a new task is refused, and a running one rides out a restart", async (t) => {
  const [redis, { model, release, asked }] = [await redisFor(t), await gatedModel(t)];
  const errand = await open(t, { model, fleet: redis.url, queue: { normal: 1 } });
  const [running, waiting] = [await errand.submit({ query: "held" }), await errand.submit({ query: "now" })];
  await eventually(() => asked().length === 1);
  await redis.kill();
  await assert.rejects(errand.submit({ query: "now refused" }), { code: "FLEET_UNAVAILABLE", retryable: true });
  assert.equal(await codeOf(open(t, { model, fleet: redis.url })), "FLEET_UNAVAILABLE");
  await release("held");
  await redis.start();
  assert.deepEqual([(await running.result()).text, (await waiting.result()).text], ["ok", "ok"]);

  redis.signal("SIGSTOP");
  assert.equal(await codeOf(errand.submit({ query: "now unheard" })), "FLEET_UNAVAILABLE");
  redis.signal("SIGCONT");
  await eventually(async () => (await isUp(errand)) && (await errand.status()).pools.normal.active === 0);
  assert.deepEqual(asked(), ["held", "now"]);
});

test("an outage that outlasts the lease, or loses the data, interrupts tasks, and then the replica works again", async (t) => {
  const { model, requests } = await startModel(t, ({ messages }) =>
    messages.at(-1).content === "held" ? [forever] : say("ok"),
  );
  const redis = await redisFor(t);
  const errand = await open(t, { model, fleet: { url: redis.url, leaseMs: 2000 }, queue: { normal: 1 } });
  for (const losesData of [false, true]) {
    const [count, task] = [requests.length, await errand.submit({ query: "held" })];
    await eventually(() => requests.length > count);
    await redis.kill();
    if (losesData) redis.wipe();
    if (losesData) await redis.start();
    assert.equal(await codeOf(task.result()), "INTERRUPTED");
    if (!losesData) await redis.start();
    await eventually(() => isUp(errand));
    assert.equal((await ask(errand, "go on", { threadId: task.threadId })).result.text, "ok");
    assert.equal(requests.at(-1).messages.length, losesData ? 1 : 2);
  }
});

test("a follower's late answer is refused, and its cancellation outlasts its close", async (t) => {
  const { model } = await startModel(t, [call(["look", { key: "k" }]), call(["save", { key: "k" }]), [forever]]);
  const tools = [define("look", () => "seen"), define("save", () => "ok", { effect: "write" })];
  const [a, b] = await pair(t, { model, tools, fleet: (await redisFor(t)).url });
  const task = await a.submit({ query: "q", threadId: "t", attended: true });
  const { id } = await eventually(async () => (await a.thread("t")).events.find(({ type }) => type === "approval"));
  const followed = await b.follow("t");
  assert.equal(await codeOf(followed.respond(id, "words")), "INVALID_INPUT");
  await task.respond(id, true);
  assert.equal(await codeOf(followed.respond(id, false)), "INVALID_INPUT");

  const second = await b.follow("t");
  second.cancel();
  await b.close();
  assert.equal(await codeOf(task.result()), "CANCELLED");
});

test("a request that Redis takes too late replaces nothing, and a fleet that has lost its log starts afresh", async (t) => {
  const [redis, { model, release }] = [await redisFor(t), await gatedModel(t)];
  const [a, b] = await pair(t, { model, fleet: redis.url });
  const task = await a.submit({ query: "held", threadId: "t" });
  const command = (...args) => execFileSync("redis-cli", ["-u", redis.url, ...args]);
  command("CLIENT", "PAUSE", "2600", "WRITE");
  assert.equal(await codeOf(b.submit({ query: "other", threadId: "t" })), "FLEET_UNAVAILABLE");
  await eventually(() => isUp(b));
  await release("held");
  assert.equal((await task.result()).text, "ok");

  command("DEL", "errand:log");
  assert.equal((await ask(await open(t, { model, fleet: redis.url }), "now", { threadId: "t" })).result.text, "ok");
  await eventually(() => isUp(a));
});

test("an idle replica lets its process exit", async (t) => {
  const options = JSON.stringify({ dataDir: newFolder(), shopping: true, fleet: (await redisFor(t)).url });
  const source = `import { Errand } from "errand"; await (await (await Errand.open(${options})).submit({ query: "kettle" })).result();`;
  assert.equal((await script(source)).status, 0);
});

test("2,000 tasks on 3 replicas keep to capacity, run once and end, though a replica and Redis are killed", async (t) => {
  const { endings, mostAtOnce, ranTwice, refusals, left } = await crowd(t, { faults: true, clients: 8, workMs: 15 });
  t.diagnostic(JSON.stringify(endings));
  const { answered, INTERRUPTED, "never admitted": never = 0 } = endings;
  assert.deepEqual(
    { mostAtOnce, ranTwice, refusals, left, ended: answered + INTERRUPTED + never },
    {
      mostAtOnce: 5,
      ranTwice: 0,
      refusals: ["FLEET_UNAVAILABLE", "QUEUE_FULL"],
      left: { active: 0, waiting: 0, capacity: 5 },
      ended: 2000,
    },
  );
});

test("a paid call that was cut off by a lost lease is in the day's spending once the replica is back", async (t) => {
  const { model, requests } = await startModel(t, [say("half", () => new Promise(() => {})), say("back")]);
  const fleet = { url: (await redisFor(t)).url, leaseMs: 1000 };
  const options = { model: { ...model, price: { input: 1, output: 4 } }, fleet };
  const [sleeper, errand] = [await startReplica(t, options), await open(t, options)];
  await sleeper.submit({ query: "first", threadId: "t" });
  await eventually(() => requests.length === 1);
  sleeper.child.kill("SIGSTOP");
  const worst = await eventually(async () => (await errand.status()).spentTodayUsd);
  sleeper.child.kill("SIGCONT");
  await eventually(async () => {
    const { spentTodayUsd } = await errand.status();
    return spentTodayUsd > 0 && spentTodayUsd < worst;
  });
});
