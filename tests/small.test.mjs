// A small model at a server that holds its replies to a schema.
import assert from "node:assert/strict";
import { test } from "node:test";
import Ajv from "ajv";
import { ask, follow, open } from "./support/errand.mjs";
import { idsOf, stocked } from "./support/lists.mjs";
import { eventually, gatedModel, say, startModel } from "./support/model.mjs";
import { define } from "./support/tools.mjs";

const schemaOf = (request) => request.response_format.json_schema.schema;
const choicesIn = (request) => schemaOf(request).anyOf.map(({ required }) => required[0]);
const fits = (request, reply) => new Ajv({ strict: false }).validate(schemaOf(request), reply);
const search = (query, more) => ({ item_search: { query, ...more } });

/** Each reply comes a few characters at a time. */
async function small(t, replies, options) {
  const script = replies.map((reply) =>
    Array.isArray(reply) ? reply : say(...JSON.stringify(reply).match(/.{1,3}/gu)),
  );
  const { model, requests } = await startModel(t, script);
  const errand = await open(t, { model: { ...model, provider: "ollama", name: "qwen3:1.7b" }, ...options });
  return { errand, requests };
}
const shopping = async () => ({ shopping: true, dataDir: await stocked() });

test("the size in a name makes a model small, at the user's own server only", async (t) => {
  const { model, requests } = await startModel(t, (request) => say(request.tools ? "ok" : '{"reply":"ok"}'));
  for (const [isSmall, settings] of [
    [true, { provider: "lmstudio", name: "SmolLM2-135M-Instruct" }],
    [true, { provider: "llamacpp", name: "models/Llama-3.2-3B.gguf" }],
    [true, { name: "any", profile: { small: true } }],
    [false, { provider: "ollama", name: "qwen3:30b-a3b" }],
    [false, { provider: "ollama", name: "qwen2.5-14b-1m" }],
    [false, { provider: "ollama", name: "qwen3:4b", profile: { small: false } }],
    [false, { provider: "openrouter", name: "llama-3.2-3b", apiKey: "made-up" }],
  ]) {
    const errand = await open(t, { model: { ...model, ...settings }, tools: [define("stock", () => 1)] });
    assert.equal((await ask(errand, "hi")).result.text, "ok");
    assert.deepEqual(
      ["response_format", "tools"].map((field) => field in requests.at(-1)),
      [isSmall, !isSmall],
      settings.name,
    );
  }
});

test("a named product takes one call, and the user's words and limits outrank the model's", async (t) => {
  const { errand, requests } = await small(
    t,
    [search("tea", { exclude: ["Cedarly"] }), search("grain")],
    await shopping(),
  );
  const { result, ofType } = await ask(errand, "cheapest rice under $40", { threadId: "t" });
  assert.deepEqual([idsOf(result), ofType("step").length], ["ca", 1]);
  const [first] = requests;
  assert.deepEqual([choicesIn(first), first.temperature, first.reasoning_effort], [["item_search"], 0, "none"]);
  assert.ok(first.messages[0].content.length < 1600);

  assert.equal(idsOf((await ask(errand, "not that brand", { threadId: "t" })).result), "a");
  assert.equal(idsOf((await ask(errand, "the first one", { threadId: "t" })).result), "a");
  assert.equal(requests.length, 2);
  const roles = requests[1].messages.slice(1).map(({ role }) => role[0]);
  assert.match(roles.join(""), /^(ua)+u$/);
  assert.deepEqual(requests[1].messages.slice(0, first.messages.length), first.messages);
});

test("a wish for something cheaper that only the model hears is held to the last pick's total", async (t) => {
  const { errand } = await small(t, [search("rice"), search("rice", { cheaper: true })], await shopping());
  assert.equal(idsOf((await ask(errand, "rice", { threadId: "t" })).result)[0], "a");
  assert.equal(idsOf((await ask(errand, "ouch, my poor purse", { threadId: "t" })).result), "c");
});

test("it cannot refuse the product itself, or a pick when only the budget has changed", async (t) => {
  const replies = [search("rice", { exclude: ["rice"] }), search("rice", { exclude: ["Alder"] })];
  const { errand } = await small(t, replies, await shopping());
  assert.equal(idsOf((await ask(errand, "cheapest rice", { threadId: "t" })).result), "cab");
  assert.equal(idsOf((await ask(errand, "under $40", { threadId: "t" })).result), "ca");
});

test("for a loose request it chooses among ids, which are in the schema alone", async (t) => {
  const { errand, requests } = await small(
    t,
    [search("infusion", { also: ["brew", "tea"] }), { shopping_summary: { ids: ["o2"] } }],
    await shopping(),
  );
  const { result } = await ask(errand, "something warm to sip at night");
  assert.equal(idsOf(result), "e");
  assert.deepEqual(requests.map(choicesIn), [["item_search", "reply"], ["shopping_summary"]]);
  assert.deepEqual(
    ["o2", "o3"].map((id) => fits(requests[1], { shopping_summary: { ids: [id] } })),
    [true, false],
  );
  assert.equal(requests[1].messages[0].content, requests[0].messages[0].content);

  const examples = requests[0].messages.filter(({ role }) => role === "assistant").map((it) => JSON.parse(it.content));
  assert.deepEqual(new Set(examples.flatMap(Object.keys)), new Set(requests.flatMap(choicesIn)));
});

test("a search that finds nothing ends the turn", async (t) => {
  const { errand, requests } = await small(t, [search("sofa", { also: ["couch"] })], await shopping());
  const { result } = await ask(errand, "somewhere to lounge");
  assert.deepEqual([result.picks, requests.length], [[], 1]);
  assert.match(result.text, /Nothing found/);
});

test("a host's tools go into the schema with their references, and words are streamed as words", async (t) => {
  const parameters = { type: "object", properties: { key: { $ref: "#/$defs/key" } }, $defs: { key: { enum: ["a"] } } };
  const words = 'We have "7" 个.\n😀';
  let release;
  const held = new Promise((resolve) => (release = resolve));
  const { errand, requests } = await small(
    t,
    [
      { stock: { key: "a" } },
      say('{"reply": "We have \\', '"7\\" \\u4e', "2a.", () => held, "\\n\\ud83d", '\\ude00"', "}"),
    ],
    { tools: [define("stock", () => 7, { parameters })] },
  );
  const task = await errand.submit({ query: "how many?" });
  for await (const event of task) if (event.type === "text") release();
  const { result, ofType } = await follow(task);
  assert.deepEqual(
    [
      result.text,
      ofType("text")
        .map(({ delta }) => delta)
        .join(""),
    ],
    [words, words],
  );
  assert.deepEqual(
    ["a", "b"].map((key) => fits(requests[0], { stock: { key } })),
    [true, false],
  );
  assert.deepEqual(requests[1].messages.slice(-2), [
    { role: "assistant", content: '{"stock":{"key":"a"}}' },
    { role: "user", content: "Tool result: 7" },
  ]);
});

test("beside shopping, what a host's tool found can be told in words", async (t) => {
  const tools = [define("orders", () => "one parcel")];
  const replies = [{ orders: { key: "a" } }, { reply: "One parcel." }];
  const { errand, requests } = await small(t, replies, { ...(await shopping()), tools });
  assert.equal((await ask(errand, "show my orders under $50")).result.text, "One parcel.");
  assert.deepEqual(requests.map(choicesIn), [
    ["item_search", "orders"],
    ["item_search", "orders", "reply"],
  ]);
});

test("a server that ignores the schema gives a clear error", async (t) => {
  const { errand } = await small(t, [say("Sure! Let me look.")], await shopping());
  const { error, ofType } = await ask(errand, "rice");
  assert.deepEqual([error.code, ofType("text")], ["BAD_REPLY", []]);
  assert.match(error.message, /profile\.small/);
});

test("the pool has as many slots as the model, and a long thread waits in it too", async (t) => {
  const { model, release, asked } = await gatedModel(t);
  const errand = await open(t, { model: { ...model, profile: { slots: 1 } }, queue: { heavyAfterTurns: 1 } });
  await ask(errand, "now", { threadId: "long" });
  const tasks = [await errand.submit({ query: "a" }), await errand.submit({ query: "b", threadId: "long" })];
  await eventually(() => asked().includes("a"));
  assert.deepEqual((await errand.status()).pools.normal, { active: 1, waiting: 1, capacity: 1 });
  await Promise.all(["a", "b"].map(release));
  assert.equal((await follow(tasks[1])).ofType("queue_status")[0].position, 1);
});
