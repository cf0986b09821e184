// Sub-tasks, and the retrievals that a task shares with them.
import assert from "node:assert/strict";
import { test } from "node:test";
import { ask, follow, open } from "./support/errand.mjs";
import { idsOf, stocked } from "./support/lists.mjs";
import { call, eventually, forever, say, startModel } from "./support/model.mjs";
import { define, isWellFormed, resultsIn } from "./support/tools.mjs";

const search = (query, more) => ["item_search", { query, ...more }];
const idsIn = (text) => [...text.matchAll(/"id":"(o\d+)"/g)].map(([, id]) => id);
const finish = (request) => call(["shopping_summary", { ids: idsIn(resultsIn(request).join()) }]);

/** The parent forks, once for each list of tasks, and then shows all that it was told of. */
async function forking(t, forks, child, options) {
  const { model, requests } = await startModel(t, (request) => {
    const [, task] = request.messages[1].content.match(/^(.*)\n\n\[This is one part/) ?? [];
    const step = request.messages.filter(({ role }) => role === "assistant").length;
    if (task) return child(task, step, request);
    if (step === 0) return call(...forks.map((tasks) => ["fork", { tasks }]));
    return idsIn(resultsIn(request).join()).length > 0 ? finish(request) : say("Nothing.");
  });
  const dataDir = await stocked();
  const priced = { ...model, price: { input: 1, output: 1 } };
  return { errand: await open(t, { dataDir, model: priced, shopping: true, ...options }), requests, dataDir };
}

test("the user is told of a need whose sub-task failed before it searched", async (t) => {
  const { errand } = await forking(t, [["rice", "tea"]], (task, step, request) =>
    task === "tea" ? { status: 401 } : step === 0 ? call(search(task)) : finish(request),
  );
  const { result } = await ask(errand, "rice and tea");
  assert.deepEqual(result.text.match(/I could not look for “\w+”/g), ["I could not look for “tea”"]);
});

test("sub-tasks share the registry, the budget and the user's limits, and their events name their parent", async (t) => {
  const { errand, requests, dataDir } = await forking(t, [["rice", "tea", "花生酱"]], (task, step, request) =>
    step === 0
      ? call(search(task, { max_price: { rice: 25, tea: 50 }[task] }))
      : task === "tea"
        ? say("Psst.")
        : finish(request),
  );
  const { result, events, ofType } = await ask(errand, "rice under $25, tea under $50 and 花生酱, not 青禾", {
    threadId: "t",
  });
  assert.equal(idsOf(result), "cdeg");
  assert.match(result.text, /“rice”: Price: up to \D*25.*“tea”: Price: up to \D*50/);
  assert.ok(requests.every(isWellFormed) && requests.length === 8);
  assert.equal(result.costUsd.toFixed(5), (8 * 110e-6).toFixed(5));

  const [fork, ...calls] = ofType("tool_call");
  assert.deepEqual(new Set(calls.slice(0, -1).map((it) => it.parentCallId)), new Set([fork.callId]));
  assert.equal(new Set(ofType("tool_call").map((it) => it.callId)).size, 7);
  assert.deepEqual([ofType("started").length, ofType("done").length, ofType("step").length], [1, 1, 8]);
  assert.ok(events.every((event, at) => at === 0 || event.seq > events[at - 1].seq));
  assert.ok(!ofType("text").some(({ delta }) => delta.includes("Psst")));

  // After a restart, a sub-task's ids still hold, and its steps are not in the parent's history.
  await errand.close();
  const later = await startModel(t, [
    call(["shopping_summary", { ids: idsIn(resultsIn(requests.at(-1)).join()).slice(0, 1) }]),
  ]);
  const again = await ask(await open(t, { dataDir, model: later.model, shopping: true }), "that rice again", {
    threadId: "t",
  });
  assert.deepEqual([idsOf(again.result), resultsIn(later.requests[0]).length], ["c", 2]);
});

test("a sub-task's failure, time limit and step limit are reported, and an unmet need is named", async (t) => {
  const children = {
    fails: () => ({ status: 401, body: {} }),
    hangs: (step) => (step === 0 ? call(search("tea")) : say(forever)),
    loops: () => call(["item_picker", { ids: ["o99"] }]),
    rambles: (step) => (step === 0 ? call(search("piano")) : say("so ".repeat(5000))),
  };
  const options = { limits: { subtaskMs: 3000 } };
  const { errand, requests } = await forking(t, [Object.keys(children)], (task, step) => children[task](step), options);
  const { result } = await ask(errand, "tea and a piano");
  const [report] = resultsIn(requests.at(-1));
  assert.match(
    report,
    /^Sub-task 1 failed: Error AUTH.*\n.*2 ran out of time.*Green Tea.*\n.*3 ran out of steps.*\n.*4 is done/,
  );
  assert.ok(report.length < 2000);
  assert.equal(requests.filter(({ text }) => text.includes('"loops\\n')).length, 6);
  assert.deepEqual([idsOf(result), /Nothing found for “piano”/.test(result.text)], ["de", true]);
});

test("a sub-task cannot write, ask or fork", async (t) => {
  const tools = [
    define("save", () => assert.fail("it ran"), { effect: "write", unattended: true }),
    define("look", () => "seen"),
  ];
  const tries = [
    ["save", { key: "k" }],
    ["ask_user", { question: "Which?", options: ["a", "b"] }],
    ["fork", { tasks: ["deeper"] }],
    ["look", { key: "k" }],
  ];
  const { errand } = await forking(t, [["one"]], (_, step) => (step === 0 ? call(...tries) : say("Done.")), { tools });
  const { ofType } = await ask(errand, "hello");
  const codes = ofType("tool_result").map(({ code }) => code);
  assert.deepEqual([codes.slice(0, 4), ofType("question")], [[...Array(3).fill("TOOL_REFUSED"), undefined], []]);
});

test("five run at a time and take no slot, and cancelling the task ends them all", async (t) => {
  const tasks = ["a", "b", "c", "d"];
  const { errand, requests } = await forking(t, [tasks, tasks], () => say(forever));
  const task = await errand.submit({ query: "many things" });
  await eventually(() => requests.length === 6);
  assert.equal((await errand.status()).pools.normal.active, 1);
  task.cancel();
  const { error, ofType } = await follow(task);
  assert.deepEqual(
    [error.code, requests.length, ofType("tool_result").map(({ code }) => code)],
    ["CANCELLED", 6, ["TOOL_ABORTED", "TOOL_ABORTED"]],
  );
});

test("sub-tasks cannot pass the task's budget", async (t) => {
  const budget = { taskUsd: 0.02 };
  const dear = (reply) =>
    reply.map((it) => (it.usage ? { ...it, usage: { prompt_tokens: 3000, completion_tokens: 10 } } : it));
  const { errand } = await forking(t, [["a", "b", "c", "d", "e"]], () => dear(call(["item_picker", {}])), { budget });
  const { result, ofType } = await ask(errand, "many things");
  assert.equal(
    ofType("tool_result")
      .find(({ parentCallId }) => !parentCallId)
      .preview.match(/ran out of budget/g).length,
    5,
  );
  assert.ok(result.costUsd > 0.005 && result.costUsd <= budget.taskUsd, String(result.costUsd));
  assert.ok(ofType("tier_changed").every(({ parentCallId }) => !parentCallId));
});

test("the ninth retrieval runs with an order to finish, and later ones are refused, in sub-tasks too", async (t) => {
  const { model, requests } = await startModel(t, [
    ...Array.from({ length: 10 }, (_, at) =>
      call([["item_search", "category_insight", "web_search"][at % 3], { query: "tea" }]),
    ),
    call(["fork", { tasks: ["rice"] }]),
    call(["shopping_summary", { ids: ["o1"] }]),
  ]);
  const alone = await ask(await open(t, { dataDir: await stocked(), model, shopping: true }), "tea");
  const refused = "TOOL_QUOTA_SPENT";
  assert.deepEqual(
    alone.ofType("tool_result").map(({ code }) => code),
    [...Array(9).fill(undefined), refused, refused, undefined],
  );
  assert.equal(
    requests.findIndex(({ text }) => text.includes("last search for this request")),
    9,
  );

  const { errand } = await forking(t, [["a", "b", "c"]], (_, step) =>
    step < 4 ? call(search(["tea", "rice"][step % 2])) : say("Done."),
  );
  const codes = (await ask(errand, "many things"))
    .ofType("tool_result")
    .filter((it) => it.parentCallId)
    .map(({ code }) => code);
  assert.deepEqual([codes.length, codes.filter((code) => code === refused).length], [12, 3]);
});
