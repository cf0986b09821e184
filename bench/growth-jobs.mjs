// `prepare` sets a job up at a size, and gives the part that is timed.
import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { ask, cli, newFolder, open } from "../tests/support/errand.mjs";
import { message, response } from "../tests/support/formats.mjs";
import { stocked } from "../tests/support/lists.mjs";
import { call, say, startModel } from "../tests/support/model.mjs";
import { serve } from "../tests/support/serve.mjs";
import { productPage, startSite, wooProduct, wooShop } from "../tests/support/shops.mjs";
import { define } from "../tests/support/tools.mjs";

const range = (length) => Array.from({ length }, (_, index) => index);
const look = define("look", ({ key }) => `found ${key}`);

async function answered(errand, query, options) {
  const outcome = await ask(errand, query, options);
  assert.equal(outcome.result?.outcome, "answered", JSON.stringify(outcome.error));
  assert.ok(outcome.ofType("tool_result").every(({ isError }) => !isError));
  return outcome;
}

async function agent(t, reply, { model: settings, ...options } = {}) {
  let step = 0;
  const { model, requests } = await startModel(t, (request) => {
    requests.length = 0;
    return reply(step++, request);
  });
  const roomy = { limits: { steps: 1000 }, model: { ...model, contextTokens: 1_000_000, ...settings } };
  return open(t, { tools: [look], ...roomy, ...options });
}

/** `n` tasks, each of one call and an answer. */
const tasks = (label, calling, saying, options) => ({
  label,
  size: 1000,
  async prepare(t, n) {
    const errand = await agent(t, (step) => (step % 2 ? saying : calling), options);
    return async () => {
      for (const task of range(n)) await answered(errand, `question ${task}`);
    };
  },
});

const longResult = (label, line) => ({
  label,
  size: 10_000,
  async prepare(t, n) {
    const text = line.repeat((n * 1000) / Buffer.byteLength(line));
    const errand = await agent(t, (step) => (step ? say("ok") : call(["look", { key: "k" }])), {
      tools: [define("look", () => text)],
    });
    return () => answered(errand, "q");
  },
});

async function folderOf(t, n, threadIdOf) {
  const dataDir = newFolder();
  const errand = await agent(t, () => say("An answer of a usual length. ".repeat(8)), { dataDir });
  for (const turn of range(n)) await answered(errand, `question ${turn}`, { threadId: threadIdOf(turn) });
  await errand.close();
  return dataDir;
}

const listOf = (n) =>
  `title,price,seller\n${range(n)
    .map((row) => `Brand${row % 97} Steel Kettle K-${row >> 2} 1.7L,${20 + (row % 61)} USD,Shop ${row % 4}`)
    .join("\n")}`;

const fixture = fileURLToPath(new URL("../tests/fixtures/mcp-server.mjs", import.meta.url));

export const jobs = {
  chat: tasks("n tasks of one call, Chat Completions", call(["look", { key: "k" }]), say("ok")),
  responses: tasks(
    "The same, Responses",
    response([{ type: "function_call", id: "i", call_id: "c", name: "look", arguments: '{"key":"k"}' }]),
    response([{ type: "message", id: "m", role: "assistant", content: [{ type: "output_text", text: "ok" }] }]),
    { model: { api: "responses" } },
  ),
  messages: tasks(
    "The same, Messages",
    message([{ type: "tool_use", id: "c", name: "look", input: { key: "k" } }]),
    message([{ type: "text", text: "ok" }]),
    { model: { api: "messages" } },
  ),
  mcp: tasks("The same, with an MCP tool", call(["notes__say_back", { words: "hello" }]), say("ok"), {
    mcp: { notes: { command: process.execPath, args: [fixture, "modern"] } },
  }),
  tools: {
    label: "Opening with n tools, and a task",
    size: 1000,
    async prepare(t, n) {
      const tools = range(n).map((index) => define(`look${index}`, () => "found"));
      const script = (step) => (step ? say("ok") : call(["look7", { key: "k" }]));
      // This loads the addon.
      await answered(await agent(t, () => say("ok")), "q");
      return async () => answered(await agent(t, script, { tools }), "q");
    },
  },
  english: longResult("A result of n kB, English", "A steel kettle of 1.7 litres, with a two-year warranty.\n"),
  chinese: longResult("The same, Chinese", "不锈钢电热水壶，容量一点七升，保修两年。\n"),
  compaction: {
    label: "A task of n steps, in a window of 8,000 tokens",
    size: 500,
    async prepare(t, n) {
      let calls = 0;
      const reply = (_, { tools }) => {
        if (!tools) return say("The notes.");
        return ++calls > n ? say("ok") : call(["look", { key: `${calls} ${"word ".repeat(100)}` }]);
      };
      const errand = await agent(t, reply, { model: { contextTokens: 8000 } });
      return async () => assert.ok((await answered(errand, "q")).ofType("compacted").length > 0);
    },
  },
  threads: {
    label: "Opening a folder of n threads, listing and searching them",
    size: 10_000,
    async prepare(t, n) {
      const dataDir = await folderOf(t, n, String);
      return async () => {
        const errand = await open(t, { dataDir, shopping: true });
        assert.equal((await errand.threads()).length, 100);
        assert.equal((await errand.threads({ words: `question ${n - 1}` })).length, 1);
      };
    },
  },
  turns: {
    label: "Opening a thread of n turns, and adding one",
    size: 1000,
    async prepare(t, n) {
      const dataDir = await folderOf(t, n, () => "long");
      return async () => answered(await agent(t, () => say("ok"), { dataDir }), "q", { threadId: "long" });
    },
  },
  http: {
    label: "Reading a thread of n turns from `errand serve`",
    size: 1000,
    async prepare(t, n) {
      const { command } = await serve(t, await folderOf(t, n, () => "long"));
      return async () => assert.ok((await command({ type: "thread", threadId: "long" })).events.length > n);
    },
  },
  terminal: {
    label: "`errand ask`, for the cheapest of n matching offers",
    size: 100_000,
    async prepare(_, n) {
      const dataDir = await stocked(listOf(n));
      return async () => assert.match((await cli(dataDir, ["ask", "cheapest steel kettle"])).stdout, /Kettle/);
    },
  },
  shops: {
    label: "A search of 10 shops that give n listings in all",
    size: 5000,
    async prepare(t, n) {
      const listing = (row) => wooProduct(row, `Brand${row % 97} Steel Kettle K-${row} 1.7L`, `${20 + (row % 61)}00`);
      const shop = async () => ({
        kind: "woocommerce",
        url: (await startSite(t, wooShop(range(n / 10).map(listing)))).url,
      });
      const sources = Object.fromEntries(await Promise.all(range(10).map(async (at) => [`shop${at}`, await shop()])));
      const errand = await open(t, {
        shopping: true,
        market: { sources, ratesUrl: (await startSite(t, () => [])).url },
      });
      return async () => assert.equal((await answered(errand, "cheapest steel kettle")).result.picks.length, 5);
    },
  },
  page: {
    label: "A product page of n kB",
    size: 5000,
    async prepare(t, n) {
      const related = (index) =>
        `<li><a href="/${index}">Mug ${index}</a><span class="price">$${index % 90}.99</span></li>`;
      const page = `${productPage("Steel Kettle", 30)}<ul>${range(n * 20)
        .map(related)
        .join("")}`.slice(0, n * 1000);
      const site = await startSite(t, () => page);
      const errand = await open(t, { shopping: true, allowPrivate: ["127.0.0.1"] });
      return async () => assert.equal((await answered(errand, site.url)).result.picks[0].title, "Steel Kettle");
    },
  },
};
