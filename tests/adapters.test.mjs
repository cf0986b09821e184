// AG-UI against that protocol's own schemas, and spans through the real OpenTelemetry SDK.
import assert from "node:assert/strict";
import { test } from "node:test";
import { EventSchemas } from "@ag-ui/core/schemas";
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-node";
import { toAgUi } from "errand";
import { ask, open } from "./support/errand.mjs";
import { call, forever, say, startModel } from "./support/model.mjs";
import { define } from "./support/tools.mjs";

async function agUiOf(task) {
  const events = [];
  for await (const event of toAgUi(task, { runId: "run" }))
    events.push(EventSchemas.parse(JSON.parse(JSON.stringify(event))));
  return events;
}

test("a task is an AG-UI run, with its text, calls and sub-tasks", async (t) => {
  const { model } = await startModel(t, [
    call(["fork", { tasks: ["kettle"] }]),
    call(["item_search", { query: "kettle" }]),
    say("Found."),
    call(["shopping_summary", { ids: ["o1"] }]),
    { status: 401 },
    [forever],
  ]);
  const errand = await open(t, { model, shopping: true });
  const events = await agUiOf(await errand.submit({ query: "a kettle" }));
  const [opens, returns] = [["TOOL_CALL_START", "TOOL_CALL_ARGS", "TOOL_CALL_END"], "TOOL_CALL_RESULT"];
  assert.deepEqual(
    events.filter(({ type }) => type !== "CUSTOM").map(({ type }) => type),
    [
      "RUN_STARTED",
      opens,
      "SUBAGENT_STARTED",
      opens,
      returns,
      "SUBAGENT_FINISHED",
      returns,
      opens,
      returns,
      "TEXT_MESSAGE_START",
      "TEXT_MESSAGE_CONTENT",
      "TEXT_MESSAGE_END",
      "RUN_FINISHED",
    ].flat(),
  );
  assert.deepEqual([events.at(-1).runId, events.at(-1).result.picks.length, events[1].name], ["run", 1, "errand.step"]);

  assert.equal((await agUiOf(await errand.submit({ query: "refused" }))).at(-1).code, "AUTH");
  const cancelled = await errand.submit({ query: "held" });
  cancelled.cancel();
  assert.deepEqual((await agUiOf(cancelled)).at(-1).outcome, { type: "cancelled" });
});

test("spans hang under the caller's, a tool's own hang under its call's, and content is left out unless asked for", async (t) => {
  const exporter = new InMemorySpanExporter();
  const provider = new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] });
  provider.register();
  const tracer = provider.getTracer("host");
  const { model } = await startModel(t, ({ messages }) =>
    messages.at(-1).role === "user" ? call(["look", { key: "private" }], ["missing", {}]) : say("private"),
  );
  const tools = [define("look", () => tracer.startSpan("query").end() ?? "private")];
  const spansOf = async (content) => {
    exporter.reset();
    const errand = await open(t, { model, tools, telemetry: { tracer, content } });
    await tracer.startActiveSpan("request", (span) => ask(errand, "private", { threadId: "t" }).then(() => span.end()));
    return [...exporter.getFinishedSpans()];
  };

  const spans = await spansOf(undefined);
  const nameOf = (id) => spans.find((span) => span.spanContext().spanId === id)?.name;
  assert.deepEqual(
    spans.map(({ name, parentSpanContext }) => `${name} < ${nameOf(parentSpanContext?.spanId)}`).sort(),
    [
      "chat scripted < invoke_agent errand",
      "chat scripted < invoke_agent errand",
      "execute_tool look < invoke_agent errand",
      "execute_tool missing < invoke_agent errand",
      "invoke_agent errand < request",
      "query < execute_tool look",
      "request < undefined",
    ],
  );
  const [chat, failed] = ["chat scripted", "execute_tool missing"].map((name) =>
    spans.find((span) => span.name === name),
  );
  assert.deepEqual(
    [
      chat.kind,
      chat.attributes["gen_ai.usage.input_tokens"],
      chat.attributes["gen_ai.conversation.id"],
      failed.status.code,
      failed.attributes["error.type"],
    ],
    [2, 100, "t", 2, "UNKNOWN_TOOL"],
  );
  const mentions = (spans) =>
    JSON.stringify(spans.map(({ attributes, events }) => [attributes, events])).split("private").length - 1;
  assert.deepEqual([mentions(spans), mentions(await spansOf(true))], [0, 4]);
});
