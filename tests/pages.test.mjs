// Product pages: `errand offer`, pasted links, and watches.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ask, cli, contentsOf, folderWith, newFolder, open } from "./support/errand.mjs";
import { stocked } from "./support/lists.mjs";
import { call, eventually, say, startModel } from "./support/model.mjs";
import { serve } from "./support/serve.mjs";
import { productPage, reply, startSite, ucpProduct, ucpShop } from "./support/shops.mjs";
import { resultsIn } from "./support/tools.mjs";

const json = async (dataDir, args) => JSON.parse((await cli(dataDir, [...args, "--json"])).stdout);

test("a page is read from its link or from a saved copy", async (t) => {
  const site = await startSite(
    t,
    ({ path }) =>
      ({ "/short": reply(302, "", { location: "/beans" }), "/beans": productPage("Beans 3 x 500 g", "36") })[path],
  );
  const dataDir = newFolder();
  const { title, price, unitPrice, stock, url, sample } = await json(dataDir, ["offer", `${site.url}/short`]);
  assert.deepEqual(
    [title, price, unitPrice.price.amount, stock, url, sample],
    ["Beans 3 x 500 g", { amount: "36.00", currency: "USD" }, "24.00", "in_stock", `${site.url}/beans`, false],
  );
  const gone = await cli(dataDir, ["offer", `${site.url}/gone`, "--json"]);
  assert.deepEqual([gone.status, gone.stdout, /HTTP 404/.test(gone.stderr)], [1, "", true]);

  const file = join(dataDir, "saved.html");
  writeFileSync(file, "<h1>Kettle</h1><p class=price><s>$60</s> $45</p>");
  assert.deepEqual((await json(dataDir, ["offer", file, "--url", "https://shop.example.ca/k"])).price, {
    amount: "45.00",
    currency: "CAD",
  });
  assert.match((await cli(dataDir, ["offer", file])).stdout, /^Kettle\n {3}45\.00 \(currency unknown\)/);
});

test("pasted links are read and compared, and one that fails is named", async (t) => {
  const site = await startSite(
    t,
    ({ path }) => ({ "/a": productPage("Steel Kettle", 60), "/b": productPage("Glass Kettle", 55) })[path],
  );
  const { picks, text } = await json(newFolder(), [
    "ask",
    `Which is cheaper, ${site.url}/a or ${site.url}/b (or ${site.url}/c)? Under $58.`,
  ]);
  assert.deepEqual(
    picks.map((pick) => pick.title),
    ["Glass Kettle"],
  );
  assert.match(text, /left out Steel Kettle.*US\$2\.00 over the limit.*could not check .*no such page/);
  assert.match((await json(newFolder(), ["ask", `${site.url}/a多少钱`])).text, /Steel Kettle 售价 US\$60\.00/);
});

test("only the computer's own user reaches a private page, and a model only the user's links", async (t) => {
  const site = await startSite(t, () => productPage("Kettle", 20));
  const { result } = await ask(await open(t, { shopping: true }), `${site.url}/k`);
  assert.deepEqual([result.picks, /address is not allowed/.test(result.text), site.requests], [[], true, []]);

  const replies = [
    call(["read_page", { url: `${site.url}/k?secret=1` }]),
    call(["read_page", { url: `${site.url}/k` }]),
    call(["shopping_summary", { ids: ["o1"] }]),
  ];
  const { model } = await startModel(t, () => replies.shift());
  const asked = await ask(
    await open(t, { shopping: true, model, allowPrivate: [site.host] }),
    `Is ${site.url}/k any good?`,
  );
  assert.deepEqual(
    asked.ofType("tool_result").map((event) => event.code),
    ["INVALID_ARGUMENTS", undefined, undefined],
  );
  assert.deepEqual([asked.result.picks[0].price.amount, site.requests.map(({ query }) => query)], ["20.00", [{}]]);
});

test("a watch alerts once on its target and once on a restock, and a failed check is no change", async (t) => {
  let page = productPage("Kettle", 30);
  const site = await startSite(t, () => page);
  const { model, requests } = await startModel(t, () => say("no"));
  const dataDir = folderWith({ model });
  assert.deepEqual((await json(dataDir, ["watch", "add", site.url, "--target", "$25"])).target, {
    amount: "25.00",
    currency: "USD",
  });
  const steps = [
    [reply(503, ""), "failed"],
    ["<h1>Are you a robot?</h1>", "failed"],
    [productPage("Tea Towel", 5), "failed"],
    [productPage("Kettle", "30.00"), ""],
    [productPage("Kettle", 25), "changed target"],
    [reply(500, ""), "failed"],
    [productPage("Kettle", 24), "changed"],
    [productPage("Kettle", 31), "changed"],
    [productPage("Kettle", 20, "OutOfStock"), "changed"],
    [productPage("Kettle", 20), "changed target restock"],
    [productPage("Kettle", 20), ""],
  ];
  for (const [next, expected] of steps) {
    page = next;
    const [{ watch, changed, alerts }] = await json(dataDir, ["watch", "check"]);
    assert.equal([watch.failure && "failed", changed && "changed", ...alerts].filter(Boolean).join(" "), expected);
  }
  const [{ history }] = await json(dataDir, ["watch", "list"]);
  assert.deepEqual([history.map(({ price }) => Number(price.amount)), requests], [[30, 25, 24, 31, 20, 20], []]);
  assert.equal((await cli(dataDir, ["watch", "remove", "1"])).status, 0);
  assert.deepEqual(await json(dataDir, ["watch", "list"]), []);
});

test("a watch by words follows its product, and never a source that forbids caching", async (t) => {
  const site = await startSite(
    t,
    ucpShop({ products: [ucpProduct("Tessolo Kettle", { id: "uncacheable", amount: 100 })] }),
  );
  const dataDir = folderWith({ market: { sources: { mine: { kind: "ucp", url: site.url } } } });
  assert.match((await cli(dataDir, ["watch", "add", "kettle"])).stderr, /allow no price history/);
  const importAt = (price) => {
    writeFileSync(join(dataDir, "list.csv"), `title,price\nTessolo Kettle,${price} USD\nOther big Kettle,1 USD\n`);
    return cli(dataDir, ["catalog", "import", join(dataDir, "list.csv")]);
  };
  await importAt(30);
  await cli(dataDir, ["watch", "add", "Tessolo", "kettle", "--target", "25"]);
  await importAt(22);
  const checks = await Promise.all([1, 2].map(() => cli(dataDir, ["watch", "check"])));
  assert.equal(
    checks.filter(({ stdout }) => /ALERT: Tessolo Kettle has reached your target, at US\$22\.00/.test(stdout)).length,
    1,
  );
  assert.ok(!contentsOf(dataDir).includes("uncacheable"));
});

test("checks run in the heavy pool, and one that finds no room is reported on its watch", async (t) => {
  let gate;
  const site = await startSite(t, async () => (await gate?.promise) ?? productPage("Kettle", 30));
  const { command } = await serve(t, folderWith({ queue: { heavy: 1, depth: 1 } }));
  await command({ type: "add_watch", subject: site.url });
  gate = Promise.withResolvers();
  const checks = [1, 2].map(() => command({ type: "check_watches" }));
  const heavy = async () => (await command({ type: "status" })).pools.heavy;
  await eventually(async () => (await heavy()).waiting === 1);
  assert.equal((await heavy()).active, 1);
  assert.equal((await command({ type: "check_watches" }))[0].watch.failure.code, "QUEUE_FULL");
  gate.resolve();
  assert.deepEqual(
    [(await Promise.all(checks)).flat().length, await heavy()],
    [2, { active: 0, waiting: 0, capacity: 1 }],
  );
});

test("a page's product is compared with a list that words its colour apart, and not with another colour or count", async (t) => {
  const page = await startSite(t, () => productPage("Orvane X200 Headphones Black", 60));
  const dataDir = await stocked(`id,title,color,multipack,price,seller
a,Orvane X200 Headphones,black,2,30 USD,Larkmoor
b,Orvane X200 Headphones,white,,30 USD,Larkmoor
c,Orvane X200 Headphones,black,,45 USD,Larkmoor`);
  const { model, requests } = await startModel(t, [
    call(["read_page", { url: page.url }]),
    call(["price_compare", { ids: ["o1"] }]),
    call(["shopping_summary", { ids: ["o1"] }]),
  ]);
  await ask(await open(t, { dataDir, shopping: true, model, allowPrivate: [page.host] }), `Is ${page.url} any good?`);
  const compared = resultsIn(requests[2]).at(-1);
  assert.match(compared, /45\.00.*60\.00/);
  assert.doesNotMatch(compared, /30\.00/);
});
