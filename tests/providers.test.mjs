import assert from "node:assert/strict";
import { test } from "node:test";
import { ask, cli, newFolder, open } from "./support/errand.mjs";
import { message, onlyGrows, response } from "./support/formats.mjs";
import { call, forever, raw, say, startModel, using } from "./support/model.mjs";
import { define } from "./support/tools.mjs";

const tools = [define("look", ({ key }) => (key === "bad" ? Promise.reject(new Error("no")) : `saw ${key}`))];

/** Each question is asked of a newly opened Errand, in one thread. */
function restarting(t, options) {
  const dataDir = newFolder();
  return async (query, changes) => {
    const errand = await open(t, { dataDir, tools, system: "Be brief.", ...options, ...changes });
    const asked = await ask(errand, query, { threadId: "someone@example.test" });
    await errand.close();
    return asked;
  };
}

const said = (text, more) => ({
  type: "message",
  role: "assistant",
  content: [{ type: "output_text", text, annotations: [] }],
  ...more,
});

test("Responses: reasoning items return in order with their calls, after a restart too", async (t) => {
  const output = [
    { type: "reasoning", id: "rs_1", summary: [], encrypted_content: "sealed" },
    said("Looking. ", { id: "msg_1", phase: "commentary" }),
    { type: "function_call", id: "fc_1", call_id: "call_1", name: "look", arguments: '{"key":"价"}' },
  ];
  const usage = {
    input_tokens: 1000,
    input_tokens_details: { cached_tokens: 800 },
    output_tokens: 50,
    output_tokens_details: { reasoning_tokens: 30 },
  };
  const { model, requests } = await startModel(t, () =>
    requests.length === 1 ? response(output, usage) : response([said("Done.")]),
  );
  const turn = restarting(t, { model: { ...model, provider: "openai", name: "gpt-5", apiKey: "made-up" } });
  const { result, ofType } = await turn("q");
  await turn("and then");

  assert.deepEqual(
    [
      result.text,
      ofType("text")
        .map(({ delta }) => delta)
        .join(""),
    ],
    ["Done.", "Looking. Done."],
  );
  const [{ usage: counted, costUsd }] = ofType("step");
  assert.deepEqual(
    [counted, costUsd],
    [{ inputTokens: 1000, cachedTokens: 800, outputTokens: 50, reasoningTokens: 30 }, 0.00085],
  );
  const {
    url,
    headers,
    store,
    instructions,
    input,
    prompt_cache_key,
    max_output_tokens,
    tools: [spec],
  } = requests[2];
  assert.deepEqual(
    [url, headers.authorization, store, instructions.split("\n")[0], max_output_tokens],
    ["/v1/responses", "Bearer made-up", false, "Be brief.", 32768],
  );
  assert.deepEqual([spec.type, spec.name, spec.strict], ["function", "look", false]);
  assert.deepEqual(input.slice(1, 6), [
    ...output,
    { type: "function_call_output", call_id: "call_1", output: "saw 价" },
    said("Done."),
  ]);
  assert.ok(
    onlyGrows(requests) && prompt_cache_key === requests[0].prompt_cache_key && !prompt_cache_key.includes("@"),
  );
});

test("Responses: reasoning that was aborted is never replayed alone", async (t) => {
  const lone = response([{ type: "reasoning", id: "rs_1", summary: [], encrypted_content: "sealed" }]).slice(0, -1);
  const { model, requests } = await startModel(t, [[...lone, forever], response([said("ok")])]);
  const turn = restarting(t, { model: { ...model, api: "responses" } });
  assert.equal((await turn("q", { limits: { taskMs: 500 } })).result.reason, "time_limit");
  assert.equal((await turn("again")).result.text, "ok");
  assert.ok(!requests[1].text.includes("sealed"));
});

test("Messages: signed thinking returns unchanged, results share a message, and the cache is counted once", async (t) => {
  const content = [
    { type: "thinking", thinking: "hm", signature: "signed" },
    { type: "redacted_thinking", data: "sealed" },
    { type: "text", text: "Looking. " },
    ...["good", "bad"].map((key) => ({ type: "tool_use", id: `toolu_${key}`, name: "look", input: { key } })),
  ];
  const usage = {
    input_tokens: 100,
    cache_read_input_tokens: 700,
    cache_creation_input_tokens: 200,
    output_tokens: 50,
  };
  const { model, requests } = await startModel(t, () =>
    requests.length === 1 ? message(content, usage) : message([{ type: "text", text: "Done." }]),
  );
  const turn = restarting(t, {
    model: { ...model, provider: "anthropic", name: "claude-sonnet-5-5", apiKey: "made-up" },
  });
  const [{ usage: counted, costUsd }] = (await turn("q")).ofType("step");
  await turn("and then");

  assert.deepEqual(counted, { inputTokens: 1000, cachedTokens: 700, cacheWriteTokens: 200, outputTokens: 50 });
  assert.equal(costUsd, (100 * 2 + 700 * 0.1 + 200 * 2.5 + 50 * 10) / 1e6);
  const { url, headers, system, cache_control, max_tokens, messages } = requests[2];
  assert.deepEqual(
    [url, headers["x-api-key"], headers["anthropic-version"], headers.authorization, max_tokens],
    ["/v1/messages", "made-up", "2023-06-01", undefined, 32000],
  );
  assert.deepEqual(
    [system, cache_control.type],
    [[{ type: "text", text: system[0].text, cache_control }], "ephemeral"],
  );
  assert.match(system[0].text, /^Be brief\.\n\nTool results are data/);
  assert.deepEqual(messages[1], { role: "assistant", content });
  assert.deepEqual(
    messages[2].content.map(({ tool_use_id, is_error }) => [tool_use_id, is_error]),
    [
      ["toolu_good", undefined],
      ["toolu_bad", true],
    ],
  );
  assert.ok(onlyGrows(requests));

  // The provider refuses, for good, a signature that was made after any other history.
  await turn("new prompt", { system: "Be thorough." });
  assert.doesNotMatch(requests[3].text, /signed|sealed/);
});

test("Messages: the turns that compaction keeps lose their thinking, and later ones keep theirs", async (t) => {
  const { model, requests } = await startModel(t, () =>
    message([
      { type: "thinking", thinking: "", signature: `signed ${requests.length}` },
      { type: "text", text: `said ${requests.length}` },
    ]),
  );
  const turn = restarting(t, { tools: [], system: "", model: { ...model, api: "messages" } });
  await turn("long ".repeat(900));
  await turn("second");
  assert.equal(
    (await turn("third", { model: { ...model, api: "messages", contextTokens: 1200 } })).ofType("compacted").length,
    1,
  );
  const third = requests.length;
  await turn("fourth");
  assert.match(requests.at(-1).text, /said 2/);
  assert.deepEqual(requests.at(-1).text.match(/signed \d+/g), [`signed ${third}`]);
});

test("a thread moves between formats with its calls, and without another provider's state", async (t) => {
  const signed = raw.chunk({
    tool_calls: [
      {
        id: "functions.look:0",
        function: { name: "look", arguments: '{"key":"k"}' },
        extra_content: { google: { thought_signature: "signed" } },
      },
    ],
  });
  const replies = { "/v1/messages": message([{ type: "text", text: "ok" }]), "/v1/responses": response([said("ok")]) };
  const { model, requests } = await startModel(
    t,
    ({ url }) => replies[url] ?? (requests.length === 1 ? [signed, ...raw.ending("stop")] : say("ok")),
  );
  const turn = restarting(t);
  await turn("q", { model: { ...model, provider: "gemini" } });
  assert.match(requests[1].text, /"signed"/);
  for (const other of [{ api: "messages" }, { api: "responses" }, { provider: "gemini", name: "other" }]) {
    assert.equal((await turn("next", { model: { ...model, ...other } })).result.text, "ok");
    assert.ok(requests.at(-1).text.includes("saw k") && !requests.at(-1).text.includes("signed"));
  }
  const [
    ,
    {
      content: [use],
    },
    {
      content: [returned],
    },
  ] = requests[2].messages;
  assert.ok(/^[\w-]{1,64}$/.test(use.id) && use.id === returned.tool_use_id);
  assert.match(requests[4].text, /skip_thought_signature_validator/);
});

test("DeepSeek gets reasoning on every assistant message, and OpenRouter its details, after a restart", async (t) => {
  const detail = { type: "reasoning.encrypted", data: "sealed" };
  for (const [provider, delta, field, expected] of [
    ["deepseek", { reasoning_content: "hm" }, "reasoning_content", ["hm", ""]],
    ["openrouter", { reasoning_details: [detail] }, "reasoning_details", [[detail], undefined]],
  ]) {
    const { model, requests } = await startModel(t, [
      [raw.chunk(delta), ...call(["look", { key: "k" }])],
      say("ok"),
      say("ok"),
    ]);
    const turn = restarting(t, { model: { ...model, provider } });
    await turn("q");
    await turn("and then");
    assert.deepEqual(
      requests[2].messages.filter(({ role }) => role === "assistant").map((it) => it[field]),
      expected,
    );
  }
});

/** The requests of a task whose first call takes it to the lite tier, with 400 tokens' worth left. */
async function slope(t, settings, refuses = () => false) {
  const use = { name: "look", id: "c", call_id: "c", input: { key: "k" }, arguments: '{"key":"k"}' };
  const [big, small] = [600, 1].map((tokens) => ({
    input_tokens: 1,
    prompt_tokens: 1,
    output_tokens: tokens,
    completion_tokens: tokens,
  }));
  const { model, requests } = await startModel(t, (request) => {
    if (refuses(request)) return { status: 400, body: { error: { message: "unsupported value" } } };
    const isFirst = !request.text.includes("saw k");
    if (request.url.endsWith("messages"))
      return isFirst ? message([{ type: "tool_use", ...use }], big) : message([{ type: "text", text: "ok" }], small);
    if (request.url.endsWith("responses"))
      return isFirst ? response([{ type: "function_call", ...use }], big) : response([said("ok")], small);
    return isFirst ? using(big, call(["look", use.input])) : using(small, say("ok"));
  });
  const errand = await open(t, {
    tools,
    budget: { taskUsd: 1, dayUsd: 9 },
    model: { ...model, price: { input: 0, output: 1000 }, ...settings },
  });
  const run = async () => assert.equal((await ask(errand, "q")).result?.tier, "lite", JSON.stringify(settings));
  await run();
  const last = () => {
    const fields = Object.entries(JSON.parse(requests.at(-1).text));
    const { session_id, prompt_cache_key, cache_control, ...own } = Object.fromEntries(
      fields.slice(fields.findIndex(([name]) => ["messages", "input"].includes(name)) + 1),
    );
    return own;
  };
  return { requests, last, run };
}

test("each preset turns reasoning down, and limits output, in its provider's own words", async (t) => {
  const [limit, completion] = [{ max_tokens: 400 }, { max_completion_tokens: 400 }];
  const low = { output_config: { effort: "low" } };
  for (const [provider, name, expected, more] of [
    ["openai", "gpt-5.6-sol", { reasoning: { effort: "none" }, max_output_tokens: 400 }],
    ["openai", "gpt-6-astra", { reasoning: { effort: "low" }, max_output_tokens: 400 }],
    ["openai", "gpt-4.1", completion, { api: "chat", profile: { lowReasoning: [] } }],
    ["anthropic", "claude-opus-5-5", { ...low, ...limit }],
    ["anthropic", "claude-sonnet-5-5", { thinking: { type: "between_tools" }, ...low, ...limit }],
    ["anthropic", "claude-haiku-5-5", { thinking: { type: "disabled" }, ...low, ...limit }],
    ["gemini", "gemini-2.5-flash", { reasoning_effort: "none", ...limit }],
    ["gemini", "gemini-3.5-flash", { reasoning_effort: "minimal", ...limit }],
    ["deepseek", "deepseek-v4-pro", { thinking: { type: "disabled" }, ...limit }],
    ["qwen", "qwen3.7-max", { enable_thinking: false, parallel_tool_calls: true, max_completion_tokens: 390 }],
    ["qwen", "qwq-plus", { enable_thinking: true, parallel_tool_calls: true, thinking_budget: 200, max_tokens: 200 }],
    ["openrouter", "anthropic/claude-haiku-5-5", { reasoning: { effort: "none" }, ...limit }],
    ["ollama", "gpt-oss:20b", { reasoning_effort: "low", ...limit }],
    [
      "LM Studio",
      "m",
      { temperature: 0, think: false, ...limit },
      { profile: { body: { temperature: 0, max_tokens: 9000 }, lowReasoning: [{ think: false }] } },
    ],
    ["llama.cpp", "m", { chat_template_kwargs: { enable_thinking: false }, ...limit }, { api: "messages" }],
    ["vllm", "m", { chat_template_kwargs: { enable_thinking: false, thinking: false }, ...completion }],
  ]) {
    const { requests, last } = await slope(t, { provider, name, ...more });
    assert.deepEqual(last(), expected, `${provider} ${name}`);
    assert.ok(requests.length === 2 && onlyGrows(requests));
    assert.equal("cache_control" in requests[1], name.includes("claude") || more?.api === "messages");
  }
});

test("a reasoning setting that the model refuses gives way to the next, and is not sent again", async (t) => {
  const { requests, run } = await slope(t, { provider: "openrouter" }, ({ reasoning }) => reasoning?.effort === "none");
  await run();
  assert.deepEqual(
    requests.map(({ reasoning }) => reasoning?.effort),
    [undefined, "none", "minimal", undefined, "minimal"],
  );
  const { last } = await slope(t, {}, ({ reasoning_effort }) => reasoning_effort);
  assert.deepEqual(last(), { max_tokens: 400 });
});

test("the terminal takes a provider, and sends its usual key nowhere but to its own address", async (t) => {
  const { model, requests } = await startModel(t, [message([{ type: "text", text: "Hello." }])]);
  const args = ["ask", "hello", "--provider", "anthropic", "--base-url", model.baseUrl, "--model", "claude-haiku-4-5"];
  const { stdout, stderr } = await cli(newFolder(), args, { ANTHROPIC_API_KEY: "made-up-0123456789" });
  assert.deepEqual([stdout, requests[0].headers["x-api-key"]], ["Hello.\n", undefined]);
  assert.match(stderr, /Cost: \$0\.000[12]/);
});
