import assert from "node:assert/strict";
import { test } from "node:test";
import { ask, cli, folderWith, follow, newFolder, open, startCli } from "./support/errand.mjs";
import { onlyGrows } from "./support/formats.mjs";
import { call, eventually, forever, raw, say, shopper, startModel, using } from "./support/model.mjs";
import { define, isWellFormed, resultsIn } from "./support/tools.mjs";

/** A thousand output tokens cost a dollar, and input is free. */
const price = { input: 0, output: 1000 };
const costing = (usd, reply) => using({ prompt_tokens: 100, completion_tokens: Math.round(usd * 1000) }, reply);

test("a task slopes down through the tiers, with each change told once and its history never edited", async (t) => {
  const ran = [];
  const tools = ["dig", "note"].map((name) => define(name, () => ran.push(name), { costly: name === "dig" }));
  const both = (key) => call(["dig", { key }], ["note", { key }]);
  const { model, requests } = await startModel(t, [
    ...[0.3, 0.2, 0.1, 0.2, 0.1, 0.06].map((usd, n) => costing(usd, both(`${n}`))),
    costing(0.01, say("ok")),
  ]);
  const errand = await open(t, { model: { ...model, price }, tools, budget: { taskUsd: 1 } });
  const { result, ofType } = await ask(errand, "dig deep", { threadId: "t" });

  assert.deepEqual(
    ofType("tier_changed").map(({ tier, remainingUsd }) => [tier, remainingUsd]),
    [
      ["lite", 0.5],
      ["minimal", 0.2],
      ["fallback", 0.04],
    ],
  );
  assert.deepEqual(
    requests.map(({ max_tokens }) => max_tokens),
    [1000, 700, 500, 400, 200, 100],
  );
  assert.deepEqual(
    requests.map(({ reasoning_effort }) => reasoning_effort),
    [undefined, undefined, "none", "none", "none", "none"],
  );
  assert.deepEqual([ran.filter((name) => name === "dig").length, ran.length], [4, 10]);
  assert.match(resultsIn(requests[5]).at(-2), /^Error TOOL_TOO_COSTLY/);
  assert.equal(ofType("reminder").length, 1);
  assert.match(requests[4].messages.at(-1).content, /turn 1, the request that begins "dig deep".*refused: dig/);
  const { text, ...rest } = result;
  assert.deepEqual(rest, {
    outcome: "fallback",
    reason: "budget",
    tier: "fallback",
    costUsd: 0.96,
    costIsEstimate: false,
    picks: [],
    threadId: "t",
  });
  assert.match(text, /reached its budget.*dig ×6/);

  const next = await ask(errand, "again", { threadId: "t" });
  assert.deepEqual([next.result.tier, next.result.costUsd, requests[6].reasoning_effort], ["main", 0.01, undefined]);
  assert.ok(requests.every(isWellFormed) && onlyGrows(requests));
  const { counters, spentTodayUsd } = await errand.status();
  assert.deepEqual(
    [counters.tierChanges, counters.guardHits.tier, spentTodayUsd],
    [{ lite: 1, minimal: 1, fallback: 1 }, 2, 0.97],
  );
});

test("shopping: the minimal tier still finishes, and a fallback lists what was found", async (t) => {
  const search = (query) => call(["item_search", { query }]);
  const { model, requests } = await startModel(t, [
    costing(0.42, search("kettle")),
    costing(0.02, search("toaster")),
    costing(0.02, call(["shopping_summary", { ids: ["o1"] }])),
    costing(0.49, search("kettle")),
    costing(0.49, search("no such thing")),
  ]);
  const errand = await open(t, { model: { ...model, price }, shopping: true });
  const finished = await ask(errand, "a kettle");
  assert.deepEqual(
    finished.ofType("tool_result").map(({ code }) => code),
    [undefined, "TOOL_TOO_COSTLY", undefined],
  );
  assert.deepEqual([finished.result.outcome, finished.result.tier], ["answered", "minimal"]);

  const { result: some } = await ask(errand, "a kettle");
  assert.match(some.text, /budget ran out.*not fully compared/);
  assert.ok(some.picks.length > 0 && some.picks.every(({ title }) => /Kettle/.test(title)));
  const { result: none } = await ask(errand, "没有这种东西");
  assert.match(none.text, /预算已用完.*不足以推荐/);
  assert.deepEqual([some.reason, none.reason, none.picks, requests.length], ["budget", "budget", [], 5]);
});

test("a lite model is used only from the lite tier on, at its own price", async (t) => {
  const { model, requests } = await startModel(t, [
    costing(0.3, call(["note", { key: "k" }])),
    costing(0.1, say("ok")),
  ]);
  const lite = { name: "small", price: { input: 0, output: 100 } };
  const errand = await open(t, { model: { ...model, price, lite }, tools: [define("note", () => "noted")] });
  const { result } = await ask(errand, "q");
  assert.deepEqual(
    [requests.map((it) => it.model), resultsIn(requests[1]), result.costUsd],
    [["scripted", "small"], ["noted"], 0.31],
  );
});

test("a reply that the budget cuts off is a fallback, and none of its calls run", async (t) => {
  const cut = costing(0.05, [...call(["note", { key: "k" }]).slice(0, 2), ...raw.ending("length")]);
  const { model, requests } = await startModel(t, [cut]);
  const errand = await open(t, { model: { ...model, price }, tools: [define("note", () => "noted")] });
  const { result, ofType } = await ask(errand, "q", { budget: { taskUsd: 0.05 } });
  assert.deepEqual([result.reason, result.costUsd, requests.length, ofType("tool_call")], ["budget", 0.05, 1, []]);
  const dear = await open(t, { model: { ...model, price: { input: 1000, output: 0 } } });
  assert.deepEqual([(await ask(dear, "long ".repeat(200))).result.reason, requests.length], ["budget", 1]);
});

test("cost is the provider's figure, else the user's price, else the table's, and a local model is free", async (t) => {
  const usage = {
    prompt_tokens: 1000,
    prompt_tokens_details: { cached_tokens: 600 },
    completion_tokens: 100,
    total_tokens: 1200,
  };
  const own = { input: 1, output: 4, cacheRead: 0.1 };
  const cases = [
    [{ price: own }, { ...usage, cost: 0.123 }, "provider", 0.123],
    [{ name: "gpt-5", price: own }, usage, "settings", (400 * 1 + 600 * 0.1 + 200 * 4) / 1e6],
    [{ name: "gpt-5" }, usage, "table", (400 * 1.25 + 600 * 0.125 + 200 * 10) / 1e6],
    [{}, usage, "free", 0],
  ];
  for (const [settings, reported, source, usd] of cases) {
    const { model, requests } = await startModel(t, [using(reported, say("ok"))]);
    const { result, ofType } = await ask(await open(t, { model: { ...model, ...settings } }), "q");
    const [{ costSource, costUsd, estimated }] = ofType("step");
    assert.deepEqual([costSource, costUsd, result.costUsd, estimated], [source, usd, usd, false]);
    assert.equal("max_tokens" in requests[0], source !== "free");
  }
  const unknown = await open(t, { model: { baseUrl: "https://models.invalid/v1", name: "made-up" } });
  assert.equal((await unknown.status()).priceSource, "default");
});

test("missing usage, a broken stream and an abort are charged as estimates, and a refusal is not charged", async (t) => {
  const words = "word ".repeat(40);
  const busy = { status: 429, headers: { "retry-after-ms": "1" } };
  const { model } = await startModel(t, [
    busy,
    [raw.chunk({ content: words })],
    using(undefined, say(words)),
    say(words, forever),
  ]);
  const errand = await open(t, { model: { ...model, price } });
  const { result, ofType } = await ask(errand, "q");
  const steps = ofType("step");
  assert.ok(
    steps.length === 2 && steps.every(({ estimated, costUsd }) => estimated && costUsd >= 0.04),
    JSON.stringify(steps),
  );
  assert.deepEqual([result.costIsEstimate, result.costUsd], [true, steps[0].costUsd + steps[1].costUsd]);

  const task = await errand.submit({ query: "q" });
  for await (const { type } of task) if (type === "text") task.cancel();
  const [aborted] = (await follow(task)).ofType("step");
  assert.deepEqual([aborted.estimated, aborted.costUsd], [true, steps[0].costUsd]);
});

test("the day's budget is each user's own, outlasts a restart, and then leaves search-only mode", async (t) => {
  const { model, requests } = await startModel(t, (request) => costing(0.05, shopper("kettle")(request)));
  const options = { dataDir: newFolder(), model: { ...model, price }, shopping: true, budget: { dayUsd: 0.105 } };
  const first = await open(t, options);
  assert.equal((await ask(first, "a kettle", { user: "u" })).result.costUsd, 0.1);
  await first.close();

  const errand = await open(t, options);
  const { result, ofType } = await ask(errand, "cheapest toaster", { user: "u" });
  assert.match(result.text, /lowest price.*Toaster.*Today's budget is spent/s);
  assert.deepEqual(
    [result.reason, result.costUsd, ofType("tier_changed").length, requests.length],
    ["budget", 0, 1, 2],
  );
  assert.equal((await ask(errand, "a kettle", { user: "v" })).result.outcome, "answered");
  const plain = await open(t, { ...options, shopping: false });
  assert.match((await ask(plain, "q", { user: "u" })).result.text, /the day's budget/);
  const free = await open(t, { ...options, model });
  assert.equal((await ask(free, "a kettle", { user: "u" })).result.outcome, "answered");
});

test("what a killed process had reserved counts as spent", async (t) => {
  const { model, requests } = await startModel(t, [say(forever)]);
  const dataDir = folderWith({ model: { ...model, price }, budget: { taskUsd: 0.5, dayUsd: 0.3 } });
  const { child } = startCli(t, dataDir, ["ask", "a kettle", "--budget", "0.29"]);
  assert.equal((await eventually(() => requests[0])).max_tokens, 290);
  child.kill("SIGKILL");
  assert.match((await cli(dataDir, ["ask", "cheapest kettle"])).stdout, /Today's budget is spent/);
  assert.deepEqual([requests.length, (await cli(dataDir, ["task", "list"])).stdout], [1, ""]);
});

test("seeded random usage, by parallel tasks in two runtimes, never passes a cap", async (t) => {
  for (let seed = 1; seed <= 6; seed++) {
    let state = seed * 104729;
    const random = () => {
      state = (state * 48271) % 2147483647;
      return state / 2147483647;
    };
    const billed = {};
    const { model } = await startModel(t, ({ messages, max_tokens }) => {
      // Up to a token for each byte, and often the whole of the limit.
      const prompt_tokens = Math.ceil(Buffer.byteLength(JSON.stringify(messages)) * (0.25 + 0.125 * seed));
      const completion_tokens = Math.min(max_tokens, Math.ceil(random() ** 3 * 900));
      const { content } = messages[1];
      billed[content] = (billed[content] ?? 0) + prompt_tokens * 20 + completion_tokens * 100;
      const reply = random() < 0.9 ? call(["read", { key: `${random()}` }]) : raw.ending("error");
      return using({ prompt_tokens, completion_tokens }, [
        () => new Promise((go) => setTimeout(go, random() * 5)),
        ...reply,
      ]);
    });
    const budget = { taskUsd: 0.2, dayUsd: 0.3 * seed };
    const tools = [define("read", () => "价x".repeat(random() * 150))];
    const options = { dataDir: newFolder(), model: { ...model, price: { input: 20, output: 100 } }, tools, budget };
    const errands = [await open(t, options), await open(t, options)];
    const results = await Promise.all(
      Array.from({ length: 10 }, async (_, n) => (await ask(errands[n % 2], `q${n}`)).result),
    );
    const micros = results.map((_, n) => billed[`q${n}`] ?? 0);
    const total = micros.reduce((sum, each) => sum + each);
    assert.deepEqual(
      results.map(({ costUsd }) => Math.round(costUsd * 1e6)),
      micros,
    );
    assert.ok(
      Math.max(...micros) <= 200_000 && total <= budget.dayUsd * 1e6 && total > budget.dayUsd * 0.5e6,
      `seed ${seed}: ${micros}`,
    );
    assert.equal(Math.round((await errands[0].status()).spentTodayUsd * 1e6), total);
  }
});

test("a turn begins by compacting a history that would cost a fifth of its budget, and pays for the summary", async (t) => {
  const { model, requests } = await startModel(t, ({ messages, text }) => {
    const reply =
      messages[0].role === "system" ? "the notes" : "answer ".repeat(messages.at(-1).content === "long" ? 3000 : 1);
    return using({ prompt_tokens: Math.ceil(text.length / 4), completion_tokens: 1 }, say(reply));
  });
  const errand = await open(t, { model: { ...model, price: { input: 10, output: 10 } } });
  await ask(errand, "long", { threadId: "t" });
  // The history is about 5,300 tokens, or $0.053.
  assert.deepEqual((await ask(errand, "rich", { threadId: "t", budget: { taskUsd: 0.3 } })).ofType("compacted"), []);
  const { ofType, result } = await ask(errand, "poor", { threadId: "t", budget: { taskUsd: 0.25 } });
  assert.equal(ofType("compacted").length, 1);
  assert.ok(requests.at(-1).text.length < 1000 && requests.at(-1).text.includes("the notes"));
  const steps = ofType("step").map(({ costUsd }) => Math.round(costUsd * 1e6));
  assert.ok(steps.length > 1 && Math.round(result.costUsd * 1e6) === steps.reduce((sum, each) => sum + each));
});

test("a bad budget, queue, price or provider is refused by name", async (t) => {
  const model = { baseUrl: "http://127.0.0.1:1/v1", name: "m" };
  for (const [options, named] of [
    [{ budget: { taskUsd: -1 } }, /budget.taskUsd/],
    [{ budget: { dayUsd: Number.NaN } }, /budget.dayUsd/],
    [{ queue: { normal: 0 } }, /queue.normal/],
    [{ model: { ...model, price: { input: 1 } } }, /model.price.*output/],
    [{ model: { provider: "made-up", name: "m" } }, /one of openai, anthropic/],
    [{ model: { ...model, profile: { body: { messages: [] } } } }, /"messages"/],
  ]) {
    await assert.rejects(open(t, { model, ...options }), { code: "INVALID_OPTIONS", message: named });
  }
});

test("calls in flight do not hold the whole day, and one that their share cut short is made again in full", async (t) => {
  const cut = using({ prompt_tokens: 1, completion_tokens: 1 }, [
    raw.chunk({ content: "so" }),
    ...raw.ending("length"),
  ]);
  const { model, requests } = await startModel(t, [...Array(3).fill(say(forever)), say("ok"), cut, say("whole")]);
  const errand = await open(t, {
    model: { ...model, price: { input: 3, output: 15 }, profile: { maxOutputTokens: 32_000 } },
    budget: { dayUsd: 1.8 },
  });
  const long = await Promise.all([..."abc"].map((query) => errand.submit({ query })));
  await eventually(() => requests.length === 3);
  assert.equal((await ask(errand, "short")).result.text, "ok");
  const squeezed = await errand.submit({ query: "squeezed" });
  for await (const { type } of squeezed) if (type === "retry") long[0].cancel();
  assert.deepEqual(
    [(await squeezed.result()).text, requests[4].max_tokens < 20_000, requests[5].max_tokens],
    ["whole", true, 32_000],
  );
});

test("a request that is too dear to reserve is made cheaper while most of the budget is left", async (t) => {
  const big = call(...[..."abc"].map((key) => ["read", { key }]));
  const { model, requests } = await startModel(t, ({ messages }) =>
    messages.at(-1).content === "read" ? big : say("ok"),
  );
  const options = {
    model: { ...model, price: { input: 10, output: 50 } },
    tools: [define("read", () => "x".repeat(15_000))],
  };
  const errand = await open(t, options);
  const pruned = await ask(errand, "read");
  assert.deepEqual([pruned.result.text, pruned.ofType("compacted").length, requests.length], ["ok", 1, 2]);

  const paste = JSON.stringify(Array(7000).fill("a"));
  assert.equal((await ask(errand, paste, { threadId: "t" })).result.reason, "budget");
  assert.equal((await ask(errand, "hi", { threadId: "t" })).result.text, "ok");

  const lite = { name: "small", price: { input: 0.1, output: 1 } };
  const thrifty = await open(t, { model: { ...options.model, lite, profile: { body: { temperature: 0 } } } });
  assert.deepEqual(
    [(await ask(thrifty, paste)).result.tier, requests.at(-1).model, requests.at(-1).temperature],
    ["lite", "small", 0],
  );
});

test("a local proxy that reports costs is under the day's budget, after a restart too", async (t) => {
  const { model, requests } = await startModel(t, () => using({ prompt_tokens: 1, cost: 0.3 }, say("ok")));
  const dataDir = folderWith({ model, budget: { dayUsd: 0.5 } });
  for (let round = 0; round < 4; round++) await cli(dataDir, ["ask", "a kettle"]);
  assert.equal(requests.length, 2);
});

test("a process that stays open learns that another has spent the day through such a proxy", async (t) => {
  const { model, requests } = await startModel(t, () => using({ prompt_tokens: 1, cost: 0.2 }, say("ok")));
  const options = { dataDir: newFolder(), model, budget: { dayUsd: 0.7 } };
  const [first, second] = [await open(t, options), await open(t, options)];
  for (const errand of [first, first, second, second]) await ask(errand, "q");
  assert.deepEqual([(await ask(first, "q")).result.reason, requests.length], ["budget", 4]);
});

test("so does a task that is in a tool meanwhile", async (t) => {
  const costs = (cost, reply) => using({ prompt_tokens: 1, cost }, reply);
  const { model, requests } = await startModel(t, [
    costs(0.01, say("ok")),
    costs(0.01, call(["wait", { key: "k" }])),
    costs(1, say("ok")),
    say("unpaid"),
  ]);
  const options = { dataDir: newFolder(), model, budget: { taskUsd: 2, dayUsd: 1 } };
  const other = await open(t, options);
  const wait = define("wait", async () => (await ask(other, "q")).result.text);
  const errand = await open(t, { ...options, tools: [wait] });
  await ask(errand, "q");
  assert.deepEqual([(await ask(errand, "q")).result.reason, requests.length], ["budget", 3]);
});

test("a broken call through such a proxy is not taken as free", async (t) => {
  const cut = say("half").slice(0, 1);
  const paid = using({ prompt_tokens: 1, cost: 0.01 }, say("ok"));
  const errand = await open(t, { model: (await startModel(t, [paid, cut, paid])).model });
  await ask(errand, "q");
  const { result } = await ask(errand, "q");
  assert.ok(result.costUsd > 0.01 && result.costIsEstimate, JSON.stringify(result));
});

test("the tier follows what another process has spent of the day meanwhile", async (t) => {
  const { model } = await startModel(t, [
    costing(0.3, call(["wait", { key: "k" }])),
    costing(0.65, say("ok")),
    say("ok"),
  ]);
  const options = { dataDir: newFolder(), model: { ...model, price }, budget: { taskUsd: 1, dayUsd: 1 } };
  const other = await open(t, options);
  const errand = await open(t, {
    ...options,
    tools: [define("wait", async () => (await ask(other, "q")).result.text)],
  });
  assert.equal((await ask(errand, "q")).result.tier, "minimal");
  await assert.rejects(
    errand.submit({ query: "q", budget: { taskUsd: Number.NaN } }),
    /budget.taskUsd.*"NaN", expected a number$/,
  );
});
