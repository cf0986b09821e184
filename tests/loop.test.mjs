// The agent loop and the tool pipeline, through the addon.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { ask, open } from "./support/errand.mjs";
import { call, forever, hangUp, raw, say, startModel } from "./support/model.mjs";
import { define, parameters, resultsIn } from "./support/tools.mjs";

test("a tool's result goes back to the model, and events tell the story in order", async (t) => {
  const { model, requests } = await startModel(t, [call(["lookup", { key: "价格" }]), say("It is ", "42.")]);
  const tools = [define("lookup", (args, { callId, threadId, user }) => ({ args, callId, threadId, user }))];
  const errand = await open(t, { model: { ...model, apiKey: "made-up-key" }, system: "Be brief.", tools });
  const { task, events, result, ofType } = await ask(errand, "How much?", { threadId: "t", user: "u" });

  assert.deepEqual(result, {
    outcome: "answered",
    text: "It is 42.",
    picks: [],
    tier: "main",
    costUsd: 0,
    costIsEstimate: false,
    threadId: "t",
  });
  assert.deepEqual(await task.result(), result);
  const story = events.map(({ type }) => type).filter((type, index, all) => type !== "text" || all[index - 1] !== type);
  assert.deepEqual(story, ["started", "step", "tool_call", "tool_result", "text", "step", "done"]);
  assert.ok(events.every(({ seq }, index) => index === 0 || seq > events[index - 1].seq));
  assert.deepEqual(ofType("step")[0].usage, { inputTokens: 100, cachedTokens: 0, outputTokens: 10 });

  const [first, second] = requests;
  assert.deepEqual([first.url, first.headers.authorization], ["/v1/chat/completions", "Bearer made-up-key"]);
  assert.ok(first.messages[0].role === "system" && first.messages[0].content.startsWith("Be brief.\n"));
  assert.deepEqual(first.tools[0].function.parameters, parameters);
  assert.deepEqual(JSON.parse(resultsIn(second)[0]), {
    args: { key: "价格" },
    callId: "call_0",
    threadId: "t",
    user: "u",
  });
  assert.ok(second.text.startsWith(first.text.slice(0, -2)), "what was sent is never edited");
});

test("text is streamed before the reply ends", async (t) => {
  const { promise: heard, resolve: release } = Promise.withResolvers();
  const { model } = await startModel(t, [say("first", () => heard, " second")]);
  const deltas = [];
  for await (const event of await (await open(t, { model })).submit({ query: "q" })) {
    if (event.type === "text" && deltas.push(event.delta)) release();
  }
  assert.deepEqual(deltas, ["first", " second"]);
});

test("a kept connection that the server has closed is replaced at once", async (t) => {
  const { model } = await startModel(t, [say("one"), hangUp, say("two")]);
  const errand = await open(t, { model });
  await ask(errand, "q");
  assert.deepEqual(
    (await ask(errand, "q")).events.map(({ type }) => type),
    ["started", "text", "step", "done"],
  );
});

test("reads run together, a write runs alone, and results keep the model's order", async (t) => {
  const log = [];
  const execute = async ({ key }) => {
    log.push(`+${key}`);
    // "a" cannot end until "b" has, which needs both to be running.
    do await sleep(5);
    while (key === "a" && !log.includes("-b"));
    log.push(`-${key}`);
    return key;
  };
  const calls = ["read a", "read b", "write c", "write d", "read e"].map((it) => it.split(" "));
  const { model, requests } = await startModel(t, [call(...calls.map(([name, key]) => [name, { key }])), say("ok")]);
  const tools = [define("read", execute), define("write", execute, { effect: "write" })];
  const { ofType } = await ask(await open(t, { model, tools }), "q");

  assert.equal(log.join(" "), "+a +b -b -a +c -c +d -d +e -e");
  assert.deepEqual(resultsIn(requests[1]), [..."abcde"]);
  assert.deepEqual(
    ofType("tool_result").map(({ preview }) => preview),
    [..."abcde"],
  );
});

test("a bad call never reaches a tool, and the model is told why", async (t) => {
  const calls = call(
    ["missing", {}],
    ["lookup", { key: 7 }],
    ["lookup", '{"key":"cut'],
    ["bare", ""],
    ["bare", { note: null, any: null }],
  );
  const { model, requests } = await startModel(t, [calls, say("ok")]);
  const ran = [];
  const record = (args) => ran.push(args);
  const tools = [
    define("lookup", record),
    define("bare", record, { parameters: { type: "object", properties: { note: { type: "string" } } } }),
  ];
  const { ofType } = await ask(await open(t, { model, tools }), "q");

  assert.deepEqual(ran, [{}, { any: null }]);
  const codes = ofType("tool_result").map(({ code }) => code);
  assert.deepEqual(codes, ["UNKNOWN_TOOL", "INVALID_ARGUMENTS", "INVALID_ARGUMENTS", undefined, undefined]);
  assert.match(resultsIn(requests[1])[1], /INVALID_ARGUMENTS: arguments\/key is not of type "string"/);
});

test("a tool that throws, rejects, returns no JSON or hangs gives an error result", async (t) => {
  let hung;
  const tools = [
    define("throws", () => {
      throw new Error("disk on fire");
    }),
    define("rejects", () => Promise.reject(Object.create(null))),
    define("bigint", () => 1n),
    define("map", () => new Map([[1, 2]])),
    define("returns-error", () => new Error("boom")),
    define("closure", () => () => {}),
    define(
      "hangs",
      (_, { signal }) => {
        hung = signal;
        return forever();
      },
      { timeoutMs: 200 },
    ),
  ];
  const { model, requests } = await startModel(t, [call(...tools.map(({ name }) => [name, { key: "k" }])), say("ok")]);
  const { ofType, result } = await ask(await open(t, { model, tools }), "q");

  const codes = ofType("tool_result").map(({ isError, code }) => isError && code);
  assert.deepEqual(codes, [...Array(6).fill("TOOL_FAILED"), "TOOL_TIMEOUT"]);
  assert.match(resultsIn(requests[1])[0], /disk on fire/);
  assert.deepEqual([hung.aborted, result.text], [true, "ok"]);
});

test("cancelling answers every call once, and the thread goes on", async (t) => {
  const { model, requests } = await startModel(t, [call(...[..."abc"].map((key) => ["write", { key }])), say("ok")]);
  const controller = new AbortController();
  const signals = [];
  const execute = ({ key }, { signal }) => {
    signals.push(signal);
    if (key === "a") return "done";
    controller.abort();
    return forever();
  };
  const errand = await open(t, { model, tools: [define("write", execute, { effect: "write" })] });
  const { task, ofType } = await ask(errand, "q", { signal: controller.signal });

  await assert.rejects(task.result(), { name: "ErrandError", code: "CANCELLED", retryable: false });
  assert.deepEqual(
    ofType("tool_result").map(({ code }) => code),
    [undefined, "TOOL_ABORTED", "TOOL_ABORTED_BEFORE_DISPATCH"],
  );
  assert.deepEqual(
    signals.map(({ aborted }) => aborted),
    [false, true],
  );
  assert.equal((await ask(errand, "go on", { threadId: task.threadId })).result.text, "ok");
  assert.equal(resultsIn(requests[1]).length, 3);
});

test("the step and time limits end a task with a fallback that says why", async (t) => {
  const { model, requests } = await startModel(t, ({ messages }) =>
    messages.at(-1).content !== "stall" ? call(["lookup", { key: "k" }]) : [forever],
  );
  const tools = [define("lookup", () => "again")];
  const looped = (await ask(await open(t, { model, tools, limits: { steps: 3 } }), "loop")).result;
  assert.deepEqual([looped.outcome, looped.reason, requests.length], ["fallback", "step_limit", 3]);
  assert.match(looped.text, /lookup ×3/);
  const ids = requests[2].messages.flatMap((message) => message.tool_calls ?? []).map(({ id }) => id);
  assert.equal(new Set(ids).size, 2, "an id that the model repeats is replaced");

  const stalled = (await ask(await open(t, { model, limits: { taskMs: 200 } }), "stall")).result;
  assert.deepEqual([stalled.outcome, stalled.reason], ["fallback", "time_limit"]);
});

test("a model's failure has its class, holds no key, and runs no call", async (t) => {
  const apiKey = "made-up-0123456789";
  const whole = call(["lookup", { key: "k" }]).slice(0, 2);
  const keepAlive = async (res) => {
    while (!res.destroyed)
      await sleep(
        20,
        res.write(
          ': waiting\n\ndata: {}\n\nevent: ping\ndata: ping\n\ndata: {"choices":[{"delta":{"tool_calls":[{}]}}]}\n\n',
        ),
      );
  };
  const cases = [
    ["AUTH", { status: 401, body: { error: { message: `Bad key ${apiKey}` } } }],
    ["AUTH", [{ error: { code: "invalid_api_key", message: `${"x".repeat(755)}${apiKey}` } }]],
    ["BAD_REQUEST", { status: 307, headers: { location: "/elsewhere" } }],
    ["BAD_REPLY", { status: 200, headers: { "content-type": "text/html" }, body: "<html>" }],
    ["REPLY_CUT", [...whole, ...raw.ending("length")]],
    ["TRANSPORT", whole],
    ["TIMEOUT", [keepAlive]],
  ];
  const check = async ([code, reply]) => {
    const { model } = await startModel(t, () => reply);
    const tools = [define("lookup", () => "ran")];
    const limits = code === "TIMEOUT" ? { modelIdleMs: 200 } : undefined;
    const { error, events, ofType } = await ask(await open(t, { model: { ...model, apiKey }, tools, limits }), "q");
    assert.deepEqual([error?.code, ofType("tool_call"), ofType("done").length], [code, [], 1]);
    assert.ok(!JSON.stringify(events).includes("made-up"));
  };
  // Some go through all their retries, so they wait together.
  await Promise.all(cases.map(check));
});
