// Mutates sound input for each parser of ours, through a real entry point. ROUNDS and SEED make a longer or another run.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ask, contentsOf, newFolder, open } from "./support/errand.mjs";
import { message, response } from "./support/formats.mjs";
import { stocked } from "./support/lists.mjs";
import { call, say, startModel } from "./support/model.mjs";
import { seeded } from "./support/processes.mjs";
import { serve } from "./support/serve.mjs";
import { reply, startSite } from "./support/shops.mjs";
import { define } from "./support/tools.mjs";

const ROUNDS = Number(process.env.ROUNDS ?? 150);
const NUMBERS = [
  "0",
  "-1",
  "0.000000000000000000000000001",
  "1e400",
  "4294967296",
  "18446744073709551615",
  "9".repeat(28),
  "9".repeat(40),
  "1,2.3,4",
  "１２",
  "½",
];
const PIECES = [
  ...NUMBERS,
  ..."\"',;<>&{}[]()\\\n\t\0%/×x*-~$€¥元两半万İßﬃ😀\u200b\u202e\u0301",
  "null",
  " x ",
  "kg",
  "ml",
  " per ",
  "off",
  "under ",
  "not ",
  "以内",
  "不要",
  "<s>",
  "</",
  "]]>",
];

function mutator() {
  const random = seeded(Number(process.env.SEED ?? 1));
  const pick = (all) => all[Math.floor(random() * all.length)];
  const once = (text) => {
    const [at, length] = [Math.floor(random() * text.length), Math.floor(random() ** 2 * 30)];
    const [before, inside, after] = [text.slice(0, at), text.slice(at, at + length), text.slice(at + length)];
    return pick([
      () => before + after,
      () => before + pick(PIECES) + inside + after,
      () => before + inside.repeat(2 + random() * 20) + after,
      () => before + (inside + after).replace(/\d+(\.\d+)?/, pick(NUMBERS)),
      () => before + (inside + after).replace(/\d+(\.\d+)?/, pick(NUMBERS)),
    ])();
  };
  const mutate = (text) =>
    Array.from({ length: 1 + random() * 4 })
      .reduce(once, text)
      .toWellFormed();
  return { pick, mutate };
}

/** Any refusal will do, but no panic. */
function assertSound(error, input) {
  assert.ok(
    error?.code !== "INTERNAL" && !/panic/.test(error?.message),
    `${JSON.stringify(error)} for ${JSON.stringify(input)}`,
  );
}

test("questions", async (t) => {
  const { pick, mutate } = mutator();
  const dataDir = await stocked();
  const errand = await open(t, { dataDir, shopping: true, market: { shipTo: "GB" } });
  const questions = [
    "cheapest rice under HK$40.50, not Alder, shipped to Germany",
    "2 packs of green tea 100g between $5 and 20 euros, 10% cheaper",
    "best value rice 5kg under 25 per kg, my shoe size is 42",
    "一百二十块以内最便宜的花生酱 200克，不要白鹭，第2个",
  ];
  let picked = 0;
  for (let round = 0; round < ROUNDS; round++) {
    // No mutation spells a link, which would be fetched.
    const query = `${mutate(pick(questions))} rice`;
    const { error, result } = await ask(errand, query, { threadId: `t${round >> 2}`, user: `u${round >> 4}` });
    assertSound(error, query);
    picked += result?.picks.length ?? 0;
  }
  assert.ok(picked > 0);
  assert.doesNotMatch(contentsOf(join(dataDir, "logs")), /panic/);
});

test("feeds, with their prices and pack sizes", async (t) => {
  const { pick, mutate } = mutator();
  const dataDir = newFolder();
  const [{ command }, errand] = [
    await serve(t, dataDir),
    await open(t, { dataDir, shopping: true, market: { shipTo: "DE" } }),
  ];
  const feeds = [
    ...["merchant.xml", "shopify.csv", "woocommerce.csv"].map((name) =>
      readFileSync(new URL(`./fixtures/lists/${name}`, import.meta.url), "utf8"),
    ),
    'title,price,shipping\nRice 3 x 500 g,"1,234.50 USD",4.95 USD\nRice 2.5kg 12 pack,30 EUR,0\nRice 6×330毫升 2件,HK$12.5,',
  ];
  const path = join(newFolder(), "list");
  let offers = 0;
  for (let round = 0; round < ROUNDS; round++) {
    const feed = mutate(pick([...feeds, feeds[3], feeds[3]]));
    writeFileSync(path, feed);
    const imported = await command({ type: "import", file: { path, name: "list", currency: "USD", replace: true } });
    assertSound(imported, feed);
    offers += imported.catalog?.offers ?? 0;
    for (const query of ["cheapest rice per kg", "kettle under 50"])
      assertSound((await ask(errand, query)).error, feed);
  }
  assert.ok(offers > 0);
  assert.doesNotMatch(contentsOf(join(dataDir, "logs")), /panic/);
});

test("pages", async (t) => {
  const { pick, mutate } = mutator();
  const pages = [
    "<h1>Beans 3 x 500 g</h1><p class=price><s>$60.00</s> $45<sup>99</sup></p><p>Only 3 left, 20% off</p><select><option>1 kg - €2.349,50</select>",
    '<script type="application/ld+json">{"@type":"Product","name":"Tea 100g","aggregateRating":{"ratingValue":4.5,"bestRating":5,"reviewCount":12},"offers":{"@type":"AggregateOffer","lowPrice":12.5,"highPrice":"20","priceCurrency":"EUR","shippingDetails":{"shippingRate":{"value":4.95,"currency":"EUR"}}}}</script>',
    '<meta property="og:title" content="花生酱 200克"><meta property="product:price:amount" content="59.90"><div itemscope itemtype="Product"><span itemprop=price content="59.9">¥59.9</span></div>',
  ];
  let page;
  const site = await startSite(t, () => reply(200, page, { "content-type": "text/html" }));
  const dataDir = newFolder();
  const errand = await open(t, { dataDir, shopping: true, allowPrivate: ["127.0.0.1"], market: { shipTo: "GB" } });
  let read = 0;
  for (let round = 0; round < ROUNDS; round++) {
    page = mutate(pick(pages));
    const { error, result } = await ask(errand, `${site.url}/${round}`);
    assertSound(error, page);
    read += result?.picks.length ?? 0;
  }
  assert.ok(read > 0);
  assert.doesNotMatch(contentsOf(join(dataDir, "logs")), /panic/);
});

test("streams, in each format", async (t) => {
  const { pick, mutate } = mutator();
  const streams = {
    chat: [say("一 two"), call(["look", { key: "k" }], ["look", { key: "l" }])],
    responses: [response([{ type: "function_call", id: "i", call_id: "c", name: "look", arguments: '{"key":"k"}' }])],
    messages: [
      message([
        { type: "thinking", thinking: "hm", signature: "s" },
        { type: "text", text: "一" },
        { type: "tool_use", id: "c", name: "look", input: { key: "k" } },
      ]),
    ],
  };
  let wire;
  let calls = 0;
  const dataDir = newFolder();
  const isFirstStep = (request) =>
    (request.messages ?? request.input).filter(({ role }) => role !== "system").length === 1;
  const { model } = await startModel(t, (request) =>
    isFirstStep(request) ? [(response) => response.write(wire)] : { status: 400 },
  );
  const tools = [define("look", () => `seen ${++calls}`)];
  for (let round = 0; round < ROUNDS; round++) {
    const api = pick(Object.keys(streams));
    wire = mutate(
      pick(streams[api])
        .map((event) => `data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`)
        .join(""),
    );
    // One of its own, or the breaker would keep most streams out.
    const errand = await open(t, { dataDir, tools, model: { ...model, api, price: { input: 0.001, output: 0.004 } } });
    const task = await errand.submit({ query: "q" });
    for await (const event of task) {
      if (event.type === "retry") task.cancel();
      assertSound(event.error, wire);
    }
    await errand.close();
  }
  assert.ok(calls > 0);
  assert.doesNotMatch(contentsOf(join(dataDir, "logs")), /panic/);
});
