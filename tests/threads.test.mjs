// The journal, through the addon.
import assert from "node:assert/strict";
import { test } from "node:test";
import { ask, newFolder, onStore, open, script } from "./support/errand.mjs";
import { call, eventually, forever, raw, say, startModel } from "./support/model.mjs";

const contents = (request) => request.messages.map(({ content }) => content);

test("a thread continues after a restart, with its reasoning, for its own user only", async (t) => {
  const reasoning = raw.chunk({ reasoning_content: "hm" });
  const { model, requests } = await startModel(t, [say(reasoning, "one"), say("two"), say("three")]);
  const dataDir = newFolder();
  const before = await open(t, { dataDir, model });
  const first = await ask(before, "first", { threadId: "t", user: "a" });
  await before.close();

  const after = await open(t, { dataDir, model });
  const second = await ask(after, "second", { threadId: "t", user: "a" });
  assert.deepEqual(contents(requests[1]), ["first", "one", "second"]);
  assert.equal(requests[1].messages[1].reasoning_content, "hm");
  assert.equal(second.events[0].seq, first.events.at(-1).seq + 1);

  await ask(after, "third", { threadId: "t", user: "b" });
  assert.deepEqual(contents(requests[2]), ["third"]);
});

test("a process killed in a tool leaves a thread that goes on, and nothing runs again", async (t) => {
  const { model, requests } = await startModel(t, [call(["pay", {}], ["pay", {}]), say("ok")]);
  const options = onStore({ model });
  const killed = await script(`
    import { Errand } from "errand";
    const execute = () => process.kill(process.pid, "SIGKILL");
    const tools = [{ name: "pay", description: "", parameters: {}, effect: "write", execute }];
    await (await Errand.open({ ...${JSON.stringify(options)}, tools })).submit({ query: "pay twice", threadId: "t" });
  `);
  assert.notEqual(killed.status, 0);

  const { events } = await ask(await open(t, options), "what happened?", { threadId: "t" });
  assert.deepEqual(
    events.map(({ type }) => type),
    ["started", "text", "step", "done"],
  );
  assert.match(
    contents(requests[1]).join("|"),
    /^pay twice\|\|Error TOOL_OUTCOME_UNKNOWN.*\|Error TOOL_NOT_STARTED.*\|what happened\?$/,
  );
});

test("arguments too deep to read back are refused, and the thread stays readable", async (t) => {
  const { model } = await startModel(t, [
    call(["missing", `{"a":${"[".repeat(126)}${"]".repeat(126)}}`]),
    say("one"),
    say("two"),
  ]);
  const errand = await open(t, { model });
  await ask(errand, "q", { threadId: "t" });
  assert.equal((await ask(errand, "again", { threadId: "t" })).result.text, "two");
});

test("a busy thread shares its task with the same question, and gives way to a different one", async (t) => {
  const { model, requests } = await startModel(t, [[forever], say("ok")]);
  const errand = await open(t, { model });
  const slow = await errand.submit({ query: "slow", threadId: "t" });
  await eventually(() => requests.length === 1);
  const same = await errand.submit({ query: "slow", threadId: "t" });
  assert.deepEqual([slow.admission, same.admission], ["started", "already_running"]);

  const replacement = await errand.submit({ query: "quick", threadId: "t" });
  slow.cancel();
  assert.equal((await replacement.result()).text, "ok");
  for (const task of [slow, same]) await assert.rejects(task.result(), { code: "CANCELLED" });
  assert.deepEqual(contents(requests[1]), ["slow", "quick"]);
});

test("two openers of one folder run their own threads at once, and lose nothing", async (t) => {
  const { model } = await startModel(t, ({ messages }) => say(String(messages.length)));
  const dataDir = newFolder();
  const both = await Promise.all([0, 1].map(() => open(t, { dataDir, model, queue: { normal: 40 } })));
  const round = (shift) =>
    Promise.all(Array.from({ length: 40 }, (_, n) => ask(both[(n + shift) % 2], "q", { threadId: `t${n}` })));
  await round(0);
  assert.deepEqual(new Set((await round(1)).map(({ result }) => result.text)), new Set(["3"]));
});
