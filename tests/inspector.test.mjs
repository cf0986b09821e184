import assert from "node:assert/strict";
import { test } from "node:test";
import { ask, follow, newFolder, open, script } from "./support/errand.mjs";
import { call, eventually, forever, say, startModel } from "./support/model.mjs";
import { quotingServer } from "./support/planted.mjs";
import { connect, serve } from "./support/serve.mjs";

const KEY = "made-up-key-0123456789";
const toolOf = (name, execute, effect = "read") => ({
  name,
  description: name,
  parameters: { type: "object" },
  effect,
  execute,
});
const stepsOf = (events) => events.filter(({ type }) => type === "step");

test("a host's inspector shows every user's threads, whole results, and each request as it was sent", async (t) => {
  const { model, requests } = await startModel(t, [call(["look", {}]), say("one"), say("two")]);
  const long = `${"x ".repeat(1000)}the end, and ${KEY}`;
  const errand = await open(t, {
    model: { ...model, apiKey: KEY },
    system: "Be brief.",
    tools: [toolOf("look", () => long)],
  });
  const thread = { threadId: "t", user: "first" };
  await ask(errand, "look it up", thread);
  await ask(errand, "again", thread);
  const address = await errand.inspect();
  assert.equal(await errand.inspect(), address);
  const { command } = await connect(address);

  assert.deepEqual(
    (await command({ type: "threads" })).map(({ id, user }) => [id, user]),
    [["t", "first"]],
  );
  const { events } = await command({ type: "thread", ...thread });
  const detailOf = ({ seq }) => command({ type: "detail", ...thread, seq });
  assert.match((await detailOf(events.find(({ type }) => type === "tool_result"))).text, /the end, and \[redacted\]/);
  const sent = await Promise.all(stepsOf(events).map(detailOf));
  assert.deepEqual(
    sent,
    requests.map(({ model, tools, messages }, at) => ({
      kind: "request",
      isAsSent: true,
      body: { ...sent[at].body, model, tools, messages },
    })),
  );
  assert.match(await command({ type: "report", ...thread }), /asked "look it up"/);
  assert.equal((await command({ type: "settings" })).model.apiKey, "[redacted]");
});

test("an inspector can cancel, and nothing else, and no task waits for it to approve", async (t) => {
  const { model } = await startModel(t, [
    call(["save", { n: 1 }]),
    call(["save", { n: 2 }]),
    say("done"),
    say(forever),
  ]);
  const errand = await open(t, { model, tools: [toolOf("save", () => "saved", "write")] });
  const address = await errand.inspect();
  const { command, request, events } = await connect(address);
  assert.equal((await request("/api/command", { body: '{"type":"status"}' })).statusCode, 401);

  await (await errand.submit({ query: "save it", threadId: "t" })).result();
  await eventually(() => events.some(({ code }) => code === "APPROVAL_REQUIRED"));
  const threadId = "t";
  for (const refused of [
    { type: "submit", query: "q" },
    { type: "respond", threadId, id: "i", answer: true },
    { type: "delete_thread", threadId },
    { type: "rename_thread", threadId, title: "new" },
    { type: "export", threadId, what: { kind: "report" } },
    { type: "set_model", model: null, keepKey: false },
    { type: "add_mcp_server", name: "n", server: { place: "true", args: [] } },
    { type: "upload", name: "a.csv", offset: 0, base64: "" },
    { type: "keys" },
  ]) {
    assert.match((await command(refused)).message, /cannot be done from this screen/, refused.type);
  }

  const held = await errand.submit({ query: "hold", user: "second" });
  assert.equal(await command({ type: "cancel", threadId: held.threadId, user: "second" }), true);
  assert.equal((await follow(held)).error.code, "CANCELLED");
  await errand.close();
  await eventually(
    () =>
      fetch(address).then(
        () => false,
        () => true,
      ),
    "the port to close",
  );
});

test("an open inspector lets the process exit", async () => {
  const { status, stdout } = await script(`
    import { Errand } from "errand";
    console.log(await (await Errand.open({ dataDir: ${JSON.stringify(newFolder())}, shopping: true })).inspect());`);
  assert.equal(status, 0);
  assert.match(stdout, /^http:\/\/127\.0\.0\.1:\d+\/\?token=\w{32}/);
});

test("the status has breakers and child processes", async (t) => {
  const { model } = await startModel(t, [...[1, 2, 3].map((n) => call(["flaky", { n }])), say("no luck")]);
  const flaky = toolOf("flaky", () => Promise.reject(Object.assign(new Error("down"), { status: 503 })));
  const errand = await open(t, { model, tools: [flaky], mcp: { notes: quotingServer({ QUOTE: "q" }) } });
  await ask(errand, "try");
  const { breakers, processes, pools } = await (await connect(await errand.inspect())).command({ type: "status" });
  assert.deepEqual(
    breakers.filter(({ openForMs }) => openForMs > 0).map(({ name, failures }) => [name, failures]),
    [["The tool flaky", 3]],
  );
  assert.ok(breakers.some(({ name }) => name.includes("notes")) && pools.normal.capacity === 5);
  assert.deepEqual(
    processes.map(({ pid, command }) => [process.kill(pid, 0), /^node\S* -e/.test(command)]),
    [[true, true]],
  );
});

test("each sub-task's request is its own, and one from before a change of model says so", async (t) => {
  const { model, requests } = await startModel(t, ({ messages }) => {
    const asked = messages.findLast(({ role }) => role === "user").content;
    if (messages.at(-1).role === "tool") return say("Found some.");
    if (asked === "a kettle and a tent") return call(["fork", { tasks: ["kettle", "tent"] }]);
    return call(["item_search", { query: asked }]);
  });
  const dataDir = newFolder();
  const { command, events } = await serve(t, dataDir);
  await command({ type: "set_model", model, keepKey: false });
  const { threadId } = await command({ type: "submit", query: "a kettle and a tent" });
  await eventually(() => events.some(({ type }) => type === "done"));
  const steps = stepsOf(events);
  assert.ok(steps.filter((step) => step.parentCallId).length >= 4);
  const details = await Promise.all(steps.map(({ seq }) => command({ type: "detail", threadId, seq })));
  const sorted = (all) => all.map(({ messages }) => JSON.stringify(messages.slice(1))).sort();
  assert.deepEqual(sorted(details.map(({ body }) => body)), sorted(requests));
  assert.ok(details.every(({ isAsSent }) => isAsSent));

  await command({ type: "set_model", model: { ...model, name: "another" }, keepKey: false });
  assert.equal((await command({ type: "detail", threadId, seq: steps[0].seq })).isAsSent, false);
  assert.equal((await command({ type: "thread", threadId, user: "other" })).code, "INVALID_INPUT");
});
