// Whole tasks through the real errand-infer, with the 135M model.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { programPath } from "../../scripts/lib/setup.mjs";
import { ask, cli, folderWith, follow, newFolder, open, script, startCli } from "../support/errand.mjs";
import { idsOf, stocked } from "../support/lists.mjs";
import { eventually } from "../support/model.mjs";
import { marked, newMark } from "../support/processes.mjs";
import { define } from "../support/tools.mjs";

const command = programPath("errand-infer");
const STORY = "Write a very long story about a lighthouse.";

/** The model under a name of its own, by which its process can be found. */
function newModel(more) {
  const name = join(newFolder(), `${newMark()}.gguf`);
  symlinkSync(process.env.TEST_MODEL, name);
  return { provider: "local", name, ...more };
}

test("a shopping task starts the model, and later ones find its prompt warm", async (t) => {
  const model = newModel();
  const errand = await open(t, { model, infer: { command }, shopping: true, dataDir: await stocked() });
  assert.deepEqual(marked(model.name), []);
  const tasks = [
    await errand.submit({ query: "cheapest rice under $40" }),
    await errand.submit({ query: "cheapest tea" }),
  ];
  const [first, second] = await Promise.all(tasks.map((task) => follow(task)));
  assert.deepEqual([idsOf(first.result), idsOf(second.result), first.result.costUsd], ["ca", "de", 0]);
  assert.deepEqual([first.ofType("model_loading").at(-1).progress, second.ofType("model_loading")], [1, []]);
  assert.equal(second.ofType("queue_status")[0].position, 1);
  const [cold, warm] = [first, second].map(({ ofType }) => ofType("step")[0].usage);
  assert.ok(cold.cachedTokens === 0 && cold.outputTokens > 5 && warm.inputTokens - warm.cachedTokens < 20);
  await errand.close();
  assert.deepEqual(marked(model.name), []);
});

test("a host's tool gets only arguments that fit its schema", async (t) => {
  const parameters = {
    type: "object",
    properties: { key: { $ref: "#/$defs/key" }, note: { type: "string", pattern: "^(?!x)" } },
    required: ["key"],
    additionalProperties: false,
    $defs: { key: { enum: ["水壶"] } },
  };
  const system = 'Example: How many? => {"stock":{"key":"kettle"}}';
  const tools = [define("stock", () => 7, { parameters })];
  const errand = await open(t, { model: newModel(), infer: { command }, system, tools, limits: { steps: 1 } });
  const { ofType } = await ask(errand, "How many?");
  assert.deepEqual([ofType("tool_call")[0].args.key, ofType("tool_result")[0].preview], ["水壶", "7"]);
});

test("the terminal finds the program beside itself, and the addon finds it on PATH", async () => {
  const [model, dataDir] = [newModel(), await stocked()];
  await cli(dataDir, ["model", "use", model.name]);
  assert.equal(idsOf(JSON.parse((await cli(dataDir, ["ask", "--json", "cheapest tea"])).stdout)), "de");
  assert.match((await cli(dataDir, ["doctor"])).stdout, /gguf answers/);
  // It never closes Errand, and must still exit.
  const source = `import { Errand } from "errand";
    const errand = await Errand.open(${JSON.stringify({ dataDir, model, shopping: true })});
    console.log((await (await errand.submit({ query: "cheapest tea" })).result()).picks[0].title);`;
  assert.equal((await script(source, { PATH: dirname(command) })).stdout, "Alder Green Tea 100g\n");
  await eventually(() => marked(model.name).length === 0);
});

test("killed in mid-answer, it is started again and the call is retried", async (t) => {
  const model = newModel({ profile: { maxOutputTokens: 200 } });
  const task = await (await open(t, { model, infer: { command } })).submit({ query: STORY });
  for await (const event of task) if (event.type === "text") break;
  execFileSync("pkill", ["-KILL", "-f", model.name]);
  const { events, ofType, result, error } = await follow(task);
  assert.deepEqual(
    ofType("retry").map(({ code }) => code),
    ["TRANSPORT"],
  );
  const after = events.slice(events.indexOf(ofType("retry")[0])).map(({ type }) => type);
  assert.ok(after.includes("model_loading") && after.includes("text") && (result || error.code === "REPLY_CUT"));
});

test("it is stopped when idle, and started again when needed", async (t) => {
  const model = newModel();
  const errand = await open(t, { model, infer: { command, idleMs: 200 }, shopping: true, dataDir: await stocked() });
  for (const query of ["cheapest tea", "cheapest rice"]) {
    const { result, ofType } = await ask(errand, query);
    assert.ok(result.picks.length > 0 && ofType("model_loading").length > 0 && ofType("retry").length === 0);
    await eventually(() => marked(model.name).length === 0);
  }
});

test("killing the host leaves no process", async (t) => {
  const model = newModel();
  const { child } = startCli(t, folderWith({ model }), ["ask", STORY]);
  await eventually(() => marked(model.name).length > 0);
  child.kill("SIGKILL");
  await eventually(() => marked(model.name).length === 0);
  assert.deepEqual(marked(model.name), []);
});

test("a damaged file, a question that is too long and a processor with no library are each named", async (t) => {
  const [damaged, bare] = [join(newFolder(), "cut.gguf"), newFolder()];
  writeFileSync(damaged, readFileSync(process.env.TEST_MODEL).subarray(0, 5_000_000));
  const parts = readdirSync(dirname(command)).filter((file) => /^(errand-infer$|lib(llama|ggml)(?!-cpu))/.test(file));
  for (const file of parts) copyFileSync(join(dirname(command), file), join(bare, file));
  for (const [expected, query, options] of [
    [/could not be loaded/, "hi", { model: { provider: "local", name: damaged } }],
    [/too long for the model/, "word ".repeat(500_000)],
    [/too long for the model/, "word ".repeat(5000)],
    [/Offer fewer tools/, "hi", { tools: [define("wordy", () => 1, { description: "word ".repeat(5000) })] }],
    [/cannot run on this processor/, "hi", { infer: { command: join(bare, "errand-infer") } }],
  ]) {
    const { error, ofType } = await ask(await open(t, { model: newModel(), infer: { command }, ...options }), query);
    assert.match(error.message, expected);
    assert.deepEqual(ofType("retry"), []);
  }
});
