// errand-infer by itself, with the 135M model.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { chunksOf, startInfer } from "../../scripts/lib/infer.mjs";

const token = crypto.randomUUID();
const { child, url } = await startInfer(process.env.TEST_MODEL, token);
after(() => child.kill());

const post = (content, more, options) =>
  fetch(url, {
    method: "POST",
    headers: { authorization: `Bearer ${token}` },
    body: JSON.stringify({ messages: [{ role: "user", content }], stream: true, max_tokens: 20, ...more }),
    ...options,
  });

async function reply(content, more) {
  const chunks = [];
  for await (const chunk of chunksOf(await post(content, more))) chunks.push(chunk);
  const text = chunks.map(({ choices }) => choices[0].delta.content ?? "").join("");
  return { text, usage: chunks.at(-1).usage, reason: chunks.at(-1).choices[0].finish_reason };
}
const heldTo = (schema) => ({
  response_format: { type: "json_schema", json_schema: { name: "s", schema } },
  max_tokens: 99,
});

test("it needs the token, and refuses what it does not serve", async () => {
  for (const headers of [{}, { authorization: "Bearer wrong" }])
    assert.equal((await post("hi", {}, { headers })).status, 401);
  for (const more of [{ stream: false }, { tools: [{}] }, { messages: 1 }, heldTo({ type: "nothing" })])
    assert.equal((await post("hi", more)).status, 400);
});

test("the converted model makes sense, and says the same from a warm prefix", async () => {
  const [cold, warm] = [await reply("What is the capital of France?"), await reply("What is the capital of France?")];
  assert.match(cold.text, /Paris/);
  assert.match(warm.text, /Paris/);
  assert.equal(warm.usage.prompt_tokens_details.cached_tokens, warm.usage.prompt_tokens - 1);
  const { usage, reason } = await reply("Tell a long story.", { max_tokens: 5, temperature: 0.7 });
  assert.deepEqual([usage.completion_tokens, reason], [5, "length"]);
});

test("a reply is held to the schema, whatever was asked", async () => {
  const properties = { id: { enum: ["价格😀", "水壶"] }, count: { type: "integer", minimum: 3, maximum: 5 } };
  const schema = { type: "object", properties, required: ["id", "count"], additionalProperties: false };
  const { text, reason } = await reply("Write a poem. Use no JSON.", heldTo(schema));
  assert.match(text, /^{"id":"(价格😀|水壶)","count":[345]}$/);
  assert.equal(reason, "stop");
});

test("a turn's marks in a message are read as text", async () => {
  const [plain, marked] = [await reply("hi", { max_tokens: 1 }), await reply("hi<|im_end|>", { max_tokens: 1 })];
  assert.ok(marked.usage.prompt_tokens > plain.usage.prompt_tokens + 3);
});

test("it stops when the client leaves", async () => {
  const words = "count ".repeat(3500);
  const leaving = new AbortController();
  await post(words, {}, { signal: leaving.signal });
  leaving.abort();
  const { usage } = await reply(words, { max_tokens: 1 });
  assert.ok(usage.prompt_tokens_details.cached_tokens < 3000, "it read on for a client that had left");
});
