import assert from "node:assert/strict";
import { test } from "node:test";
import { ask, newFolder, open } from "./support/errand.mjs";
import { call, raw, say, startModel } from "./support/model.mjs";
import { connect } from "./support/serve.mjs";
import { define, isWellFormed, resultsIn } from "./support/tools.mjs";

const OVERFLOW = { status: 400, body: { error: { code: "context_length_exceeded" } } };
const isSummary = ({ tools }) => tools === undefined;

/** Makes `steps` steps of two calls, and writes a summary when it is asked for one. */
function worker(steps, fits = () => true) {
  let step = 0;
  return (request) => {
    if (!fits(request)) return OVERFLOW;
    if (isSummary(request)) return say("THE NOTES");
    return ++step > steps ? say("ok") : call(["lookup", { key: `${step}a` }], ["lookup", { key: `${step}b` }]);
  };
}

test("long results are pruned first, with no model call, and the journal keeps them whole", async (t) => {
  const { model, requests } = await startModel(t, worker(2));
  const tools = [define("lookup", () => `${"a".repeat(20_000)}MIDDLE${"z".repeat(20_000)}`)];
  const errand = await open(t, { tools, model: { ...model, contextTokens: 30_000 } });
  const { ofType } = await ask(errand, "q");

  const [{ tokensBefore, tokensAfter }, ...more] = ofType("compacted");
  assert.ok(tokensBefore >= 24_000 && tokensAfter < 8000 && more.length === 0 && !requests.some(isSummary));
  assert.ok(
    resultsIn(requests[1]).every((result) => result.includes("MIDDLE")),
    "nothing is pruned below 80%",
  );
  for (const result of resultsIn(requests[2])) assert.match(result, /^a{4096}\n\[34886 characters.*\]\nz{1024}$/);
  const [{ threadId, seq }] = ofType("tool_result");
  assert.match(
    (await (await connect(await errand.inspect())).command({ type: "detail", threadId, seq })).text,
    /MIDDLE/,
  );
});

test("then old turns are summarised, the question is kept, and a restart sees the same history", async (t) => {
  const { model, requests } = await startModel(t, worker(12));
  // Counted at four characters a token, all of this would fit.
  const options = {
    dataDir: newFolder(),
    tools: [define("lookup", () => "价".repeat(600))],
    model: { ...model, contextTokens: 8000 },
  };
  const before = await open(t, options);
  const { ofType, result } = await ask(before, "the question", { threadId: "t" });
  await before.close();

  const last = requests.at(-1);
  assert.ok(ofType("compacted").length >= 2 && requests.every(isWellFormed));
  assert.ok(requests.every(({ text }) => text.split("价").length < 6400));
  assert.deepEqual([result.text, ofType("text").length, ofType("step").length], ["ok", 1, requests.length]);
  assert.ok(last.messages[1].content === "the question" && last.messages[3].content.endsWith("THE NOTES"));
  assert.match(requests.findLast(isSummary).messages[1].content, /THE NOTES/, "a summary builds on the one before");

  await ask(await open(t, options), "next", { threadId: "t" });
  assert.ok(requests.at(-1).text.startsWith(last.text.slice(0, -2)));
});

test("a pruned result that was spilled still says how to page it", async (t) => {
  const { model, requests } = await startModel(t, worker(1));
  const tools = [define("lookup", () => "a".repeat(200_000))];
  await ask(await open(t, { tools, model: { ...model, contextTokens: 8000 } }), "q");
  for (const result of resultsIn(requests[1]))
    assert.match(result, /^a{4096}\n.*read_result.*"offset":4096.*\na{1024}$/);
});

test("a summary that fails or runs long does not block the thread, and keeps the latest facts", async (t) => {
  for (const summary of [raw.ending("length"), say(`${"padding ".repeat(3000)}PAID`)]) {
    const work = worker(8);
    const { model, requests } = await startModel(t, (request) => (isSummary(request) ? summary : work(request)));
    const tools = [define("lookup", () => `${"word ".repeat(300)}PAID`)];
    const { result } = await ask(await open(t, { tools, model: { ...model, contextTokens: 4000 } }), "q");
    assert.equal(result.text, "ok");
    assert.match(requests.at(-1).messages[3].content, /left out here[\s\S]*PAID$/);
  }
});

test("an overflow error compacts, though the window was thought to be larger", async (t) => {
  const { model } = await startModel(
    t,
    worker(10, ({ text }) => text.length < 12_000),
  );
  const { result, ofType } = await ask(
    await open(t, { model, tools: [define("lookup", () => "word ".repeat(200))] }),
    "q",
  );
  assert.ok(result.text === "ok" && ofType("compacted").length > 0);
});

test("a question that cannot fit fails at once", async (t) => {
  const { model, requests } = await startModel(t, () => OVERFLOW);
  const { error } = await ask(await open(t, { model }), "word ".repeat(5000));
  assert.deepEqual([error.code, requests.length], ["CONTEXT_OVERFLOW", 1]);
});
