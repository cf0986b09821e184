// The shopping toolkit on the sample shop, through the addon.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ask, cli, newFolder, open } from "./support/errand.mjs";
import { idsOf, lastAnswer, stocked } from "./support/lists.mjs";
import { call, say, shopper, startModel } from "./support/model.mjs";

const [header, ...rows] = readFileSync(new URL("../crates/market/sample-shop.tsv", import.meta.url), "utf8")
  .split("\n")
  .map((line) => line.split("\t"));
const sample = rows.map((row) => Object.fromEntries(header.map((name, index) => [name, row[index]])));

/** The ids of the matching offers that can be bought, cheapest first, worked out from the feed itself. */
function cheapest(pattern) {
  const priceOf = (row) => Number.parseFloat(row.sale_price || row.price);
  return sample
    .filter((row) => pattern.test(row.title) && priceOf(row) > 0 && row.availability !== "out_of_stock")
    .sort((a, b) => priceOf(a) - priceOf(b))
    .map(({ id }) => id);
}

test("with no model, rules call the same tools, and the answer says so in the question's language", async (t) => {
  const errand = await open(t, { shopping: true });
  const cases = [
    ["What's the cheapest kettle?", /No model was used/, /Kettle/],
    ["最便宜的水壶", /未使用模型：问题/, /水壶/],
    ["邊個水煲最平？", /未使用模型：問題/, /水壺/],
  ];
  for (const [query, text, title] of cases) {
    const { result, ofType } = await ask(errand, query);
    assert.deepEqual(
      ofType("tool_call").map(({ name }) => name),
      ["item_search", "price_compare", "shopping_summary"],
    );
    assert.deepEqual([result.picks[0].sourceId, ofType("step")], [cheapest(/Kettle/)[0], []]);
    assert.match(result.text, text);
    assert.equal(
      ofType("text")
        .map(({ delta }) => delta)
        .join(""),
      result.text,
    );
    assert.ok(result.picks.every((pick) => pick.sample && title.test(pick.title) && pick.totalIs === "at_least"));
  }
});

test("one product lists its sellers, cheapest first", async (t) => {
  const { picks } = (await ask(await open(t, { shopping: true }), "Quorvane Hush 40")).result;
  const expected = cheapest(/Hush 40/);
  assert.deepEqual(
    picks.slice(0, expected.length).map(({ sourceId }) => sourceId),
    expected,
  );
  assert.equal(new Set(picks.map(({ seller }) => seller)).size, 4);
});

test("a budget and exclusions hold for every pick", async (t) => {
  const { result } = await ask(await open(t, { shopping: true }), "backpack under $60, not Kestrabel or Harbour Nook");
  assert.ok(result.picks.length > 1);
  for (const { title, seller, price } of result.picks) {
    assert.ok(Number(price.amount) <= 60 && title.startsWith("Wendlow") && seller !== "Harbour Nook", title);
  }
  assert.match(result.text, /up to US\$60\.00\. Left out: Kestrabel, Harbour Nook/);
});

test("a model's code or a material after a product's name does not hide it", async (t) => {
  const dataDir = await stocked(`id,title,price
a,Alder Kettle HD9350/90 1.7L,10 USD
b,Birchen Kettle KB-20,11 USD
c,Cedarly Kettle Stainless Steel,12 USD
d,Dunmarrow Kettle,13 USD
e,Alder Kettle HD9350 Descaler,1 USD
f,Birchen Rice5kg,2 USD
`);
  const errand = await open(t, { dataDir, shopping: true });
  assert.match(idsOf(await lastAnswer(errand, "cheapest kettle")), /^abcd?$/);
  assert.equal(idsOf(await lastAnswer(errand, "cheapest rice")), "f");
});

test("no match gives no pick, and says why", async (t) => {
  const errand = await open(t, { shopping: true });
  const cases = [
    ["cheapest piano", /Nothing found for “piano”/],
    ["a laptop", /Nothing found/],
    ["洗衣机", /没有找到“洗衣机”/],
    ["kettle under $5", /Nothing found.*nearest price is US\$/],
    ["kettle under ₦50", /priced in USD.*cannot convert/],
    ["hello", /which product/],
  ];
  for (const [query, text] of cases) {
    const { result } = await ask(errand, query);
    assert.deepEqual([result.outcome, result.picks], ["answered", []], query);
    assert.match(result.text, text);
  }
});

test("a search that fails is a failure, and not 'nothing found'", async (t) => {
  const dataDir = newFolder();
  mkdirSync(join(dataDir, "catalogs"));
  writeFileSync(join(dataDir, "catalogs/damaged.db"), "x".repeat(4096));
  const { error } = await ask(await open(t, { dataDir, shopping: true }), "kettle");
  assert.equal(error.code, "STORAGE");
  assert.match(error.message, /damaged\.db/);
});

test("a model answers with ids, and the facts come from the registry", async (t) => {
  const { model, requests } = await startModel(t, shopper("rice cooker"));
  const { result } = await ask(await open(t, { model, shopping: true }), "the cheapest thing to cook rice in");
  assert.deepEqual(
    [result.picks[0].sourceId, result.picks.length, requests.length],
    [cheapest(/Rice Cooker/)[0], 2, 2],
  );
  assert.ok(result.text.includes(`US$${result.picks[0].price.amount}`) && !result.text.includes("No model"));
});

test("the summary refuses an id that it does not know, any words of the model's, and an unsearched 'nothing'", async (t) => {
  const summary = (args) => ["shopping_summary", args];
  const { model } = await startModel(t, [
    call(summary({ ids: [] })),
    call(["item_search", { query: "tent" }]),
    call(summary({ ids: ["o1", "o99"] }), summary({ ids: ["o1"], price: "1.00" })),
    call(summary({ ids: ["o1"] })),
  ]);
  const { result, ofType } = await ask(await open(t, { model, shopping: true }), "a tent");
  const refused = ofType("tool_result").map(({ code }) => code === "INVALID_ARGUMENTS");
  assert.deepEqual(refused, [true, false, true, true, false]);
  assert.deepEqual(
    result.picks.map(({ sourceId }) => sourceId),
    cheapest(/Tent/).slice(0, 1),
  );
});

test("ids outlive a restart, in their own thread only", async (t) => {
  const dataDir = newFolder();
  const before = await open(t, { dataDir, shopping: true });
  const found = (await ask(before, "tent", { threadId: "t" })).result;
  await before.close();

  const { model, requests } = await startModel(t, ({ messages }) =>
    messages.at(-1).role === "user" ? call(["shopping_summary", { ids: ["o1"] }]) : say("I do not know it."),
  );
  const after = await open(t, { dataDir, model, shopping: true });
  assert.deepEqual((await ask(after, "that one", { threadId: "t" })).result.picks[0].price, found.picks[0].price);
  assert.deepEqual(requests[0].messages.at(-2), { role: "assistant", content: found.text });
  assert.deepEqual((await ask(after, "that one", { threadId: "other" })).result.picks, []);
});

test("a model's made-up seller is refused, and its made-up prices are not the answer", async (t) => {
  const { model } = await startModel(t, [
    call(["item_search", { query: "tent", sellers: ["none"] }]),
    call(["item_search", { query: "tent", max_price: 0, sellers: [""] }]),
    say("The tent costs $1.23."),
  ]);
  const { result, ofType } = await ask(await open(t, { model, shopping: true }), "a tent");
  assert.match(ofType("tool_result")[0].preview, /No shop is called "none"/);
  assert.ok(result.text.includes(result.picks[0].price.amount) && !result.text.includes("1.23"));
});

test("a model cannot invent a price, drop the user's limits, or lose one of two searches", async (t) => {
  const search = (query) => ["item_search", { query }];
  const answerTo = async (query, ...replies) =>
    (await ask(await open(t, { model: (await startModel(t, replies)).model, shopping: true }), query)).result;

  assert.match((await answerTo("a piano", call(search("piano")), say("It is $499."))).text, /^Nothing found/);
  assert.match((await answerTo("a piano", say("It is $499."))).text, /left its answer out/);
  assert.match((await answerTo("a piano", say("See https://shop.example/p"))).text, /left its answer out/);
  assert.equal((await answerTo("I have $50", say("What for, within $50?"))).text, "What for, within $50?");

  const { picks } = await answerTo(
    "kettle and toaster under $30, not Yunmarra",
    call(search("kettle"), search("toaster")),
    say("Here."),
  );
  assert.ok(picks.every(({ title, price }) => Number(price.amount) <= 30 && !title.includes("Yunmarra")));
  assert.ok([/Kettle/, /Toaster/].every((kind) => picks.some(({ title }) => kind.test(title))));
});

test("at the step limit, the offers found so far are the answer", async (t) => {
  const { model } = await startModel(t, () => call(["item_search", { query: "umbrella" }]));
  const { result } = await ask(await open(t, { model, shopping: true, limits: { steps: 2 } }), "an umbrella");
  assert.deepEqual([result.outcome, result.picks.length], ["fallback", 2]);
  assert.match(result.text, /not fully compared/);
});

test("a length, a model's name or a lone letter is part of the product", async (t) => {
  const list = `id,title,price
a,HDMI Cable 6 ft,9 USD
b,Orvane RS 175 Headset,200 USD
c,Gamebox Series X 1TB Console,500 USD
d,Gamebox Series S 1TB Console,300 USD
e,Cola Cans 8 x 330ml,5 USD
f,Acme Dishwasher Freestanding,400 USD
g,Dishwasher Tablets,4 USD`;
  const errand = await open(t, { dataDir: await stocked(list), shopping: true });
  for (const [query, ids] of [
    ["6 ft cable", "a"],
    ["RS 175", "b"],
    ["cheapest gamebox series x", "c"],
    ["cola 330ml x 8", "e"],
    ["cheapest dishwasher", "f"],
  ]) {
    assert.equal(idsOf(await lastAnswer(errand, query)), ids, query);
  }
});

test("a pick is not taken for another size, condition or pack of the same title", async (t) => {
  for (const [column, values, shown] of [
    ["size", ["L", "S"], ["L", "S"]],
    ["condition", ["used", "new"], [undefined, undefined]],
    ["multipack", [2, 100], ["×2", "×100"]],
  ]) {
    for (const ids of [
      ["", ""],
      ["a", "b"],
    ]) {
      const rows = values.map((value, at) => `${ids[at]},Alder Soap 100g,${value},${20 + at} USD`);
      const errand = await open(t, {
        dataDir: await stocked([`id,title,${column},price`, ...rows].join("\n")),
        shopping: true,
      });
      const { picks } = (await ask(errand, "cheapest soap", { threadId: "t" })).result;
      assert.deepEqual(
        picks.map(({ variant }) => variant),
        shown,
      );
      const { result } = await ask(errand, "the second one", { threadId: "t" });
      assert.equal(result.picks.map(({ price }) => price.amount).join(), "21.00", `${column}: ${result.text}`);
    }
  }
});

test("a row with no id is still listed after its list is edited above it", async (t) => {
  const dataDir = newFolder();
  const importing = (rows) => {
    writeFileSync(join(dataDir, "list.csv"), `title,price\n${rows}`);
    return cli(dataDir, ["catalog", "import", join(dataDir, "list.csv")]);
  };
  await importing("Alder Kettle,30 USD");
  const errand = await open(t, { dataDir, shopping: true });
  await ask(errand, "kettle", { threadId: "t" });
  await importing("Birchen Mug,3 USD\nAlder Kettle,25 USD");
  const { result } = await ask(errand, "the first one", { threadId: "t" });
  assert.deepEqual(
    result.picks.map(({ price }) => price.amount),
    ["25.00"],
    result.text,
  );
});
