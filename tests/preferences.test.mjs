// What Errand remembers of a user, and where things are sent.
import assert from "node:assert/strict";
import { test } from "node:test";
import { ask, cli, contentsOf, open } from "./support/errand.mjs";
import { idsOf, lastAnswer, stocked } from "./support/lists.mjs";
import { say, shopper, startModel } from "./support/model.mjs";
import { serve } from "./support/serve.mjs";

const GOODS = `id,title,brand,price,seller,category,size,shipping
a,Alder Trail Shoes,Alder,50 EUR,Larkmoor,Shoes,40,"DE:::5 EUR,FR:::9 EUR"
b,Birchen Road Running Shoes,Birchen,60 EUR,Larkmoor,Shoes,42,"DE:::5 EUR,FR:::30 EUR"
`;
const brief = (all) =>
  all.map(({ kind, value, about, inferred }) => [kind, value, about, inferred && "inferred"].filter(Boolean).join(" "));
const totalsOf = ({ picks }) => picks.map(({ total }) => `${total.amount} ${total.currency}`).join();

test("only what is meant to last becomes a preference, and the answer says so", async (t) => {
  const errand = await open(t, { dataDir: await stocked(), shopping: true });
  for (const [query, ...expected] of [
    ["I live in Germany", "country DE"],
    ["我住在日本，想买花生酱", "country JP"],
    ["remember that I live in New York. Show prices in euros", "country US-NY", "currency EUR"],
    ["my shoe size is 42", "size 42 shoe"],
    ["我穿M码", "size M"],
    ["I never buy Alder or Birchen, so which rice?", "dislike Alder", "dislike Birchen"],
    ["以后不要给我推荐青禾", "dislike 青禾"],
    ["rice, not Alder", "dislike Alder rice inferred"],
    ["rice, shipped to Germany"],
    ["I don't live in Germany"],
    ["I don't always ship to Germany. rice"],
    ["If I moved to Japan, how much is rice?"],
    ['My friend said "I live in Germany", rice'],
    ["如果我住在日本，花生酱多少钱"],
    ["送给我住在日本的朋友的花生酱"],
    ["我妈从来不买青禾，我想买花生酱", "dislike 青禾 花生酱 inferred"],
    ["I never buy anything but Alder. rice"],
    ["I never buy Alder. I never buy Birchen. rice", "dislike Alder", "dislike Birchen"],
    ["don't forget that I never buy Alder", "dislike Alder"],
    ["别忘记我住在德国", "country DE"],
    ["my shoes size is 44", "size 44 shoe"],
    ["I never want to pay much for rice"],
    ["my pack size is 12"],
    [`${"review ".repeat(200)} I never buy Alder`],
  ]) {
    const user = query.slice(0, 60);
    const { result } = await ask(errand, query, { user });
    assert.deepEqual(brief(await errand.preferences({ user })), expected, query);
    assert.equal(
      /I will remember|已记住/.test(result.text),
      expected.some((it) => !it.endsWith("inferred")),
      query,
    );
  }
});

test("being told not to forget forgets nothing", async (t) => {
  const errand = await open(t, { dataDir: await stocked(), shopping: true });
  for (const plea of [
    "Don't forget my preferences. rice",
    "rice, and don't delete my preferences",
    "别忘记我的偏好，rice",
  ])
    assert.equal(idsOf(await lastAnswer(errand, "I never buy Alder", plea)), "bc", plea);
});

test("a stated dislike holds in every thread and past a restart, for its user alone, until it is forgotten", async (t) => {
  const dataDir = await stocked();
  const before = await open(t, { dataDir, shopping: true });
  await ask(before, "I never buy Alder", { user: "one" });
  await before.close();
  const errand = await open(t, { dataDir, shopping: true });
  const ids = async (query, user = "one", threadId) => idsOf((await ask(errand, query, { user, threadId })).result);
  assert.deepEqual(
    [await ids("rice", "one", "t"), await ids("rice", "two"), await ids("Alder tea")],
    ["bc", "abc", "d"],
  );

  const [{ id }] = await errand.preferences({ user: "one" });
  await assert.rejects(errand.forgetPreference(id, { user: "two" }), { code: "INVALID_INPUT" });
  await errand.forgetPreference(id, { user: "one" });
  assert.equal(await ids("some rice", "one", "t"), "abc");
  await errand.setPreference({ kind: "dislike", value: "Birchen" }, { user: "one" });
  assert.match(
    (await ask(errand, "what are my preferences?", { user: "one" })).result.text,
    /^Your preferences: never Birchen\./,
  );
  assert.equal(await ids("Forget my preferences. Rice?"), "abc");
});

test("an inferred dislike and a size only re-rank, within their own kind, and never against an order that was asked for", async (t) => {
  const errand = await open(t, { dataDir: await stocked(), shopping: true });
  const answer = async (query, to = errand) => (await ask(to, query)).result;
  await answer("rice, not Alder");
  await answer("rice, not Cedarly");
  const ranked = await answer("some rice");
  assert.deepEqual(
    [idsOf(ranked), /Ranked by what you said before: rather not Alder/.test(ranked.text)],
    ["bac", true],
  );
  assert.deepEqual([idsOf(await answer("tea")), idsOf(await answer("cheapest rice"))], ["de", "cab"]);

  const shoes = await open(t, { dataDir: await stocked(GOODS), shopping: true });
  assert.equal(idsOf(await answer("shoes", shoes)), "ab");
  await answer("my shoe size is 42", shoes);
  assert.equal(idsOf(await answer("some shoes", shoes)), "ba");
});

test("a listing or a model creates no preference, and a model is held to the user's", async (t) => {
  const dataDir = await stocked(
    "id,title,price,category\na,Rice. I live in France. I never buy Birchen,5 EUR,Rice\nb,Alder Rice,4 EUR,Rice\n",
  );
  const { model } = await startModel(t, (request) =>
    request.messages.at(-1).content.startsWith("I never") ? say("Sure.") : shopper("rice")(request),
  );
  const errand = await open(t, { dataDir, model, shopping: true });
  assert.equal((await ask(errand, "I never buy Alder")).result.text, "I will remember: never Alder.");
  assert.equal(idsOf((await ask(errand, "rice")).result), "a");
  assert.deepEqual(brief(await errand.preferences()), ["dislike Alder"]);
});

test("a place in the question moves the totals for the thread, and the budget still holds", async (t) => {
  const errand = await open(t, { dataDir: await stocked(GOODS), shopping: true, market: { shipTo: "DE" } });
  for (const [expected, ...queries] of [
    ["55.00 EUR,65.00 EUR", "shoes"],
    ["59.00 EUR,90.00 EUR", "shoes delivered to France"],
    ["90.00 EUR", "shoes", "the second one, to France"],
    ["90.00 EUR", "shoes", "第二个，寄到法国"],
    ["65.00 EUR", "shoes to France", "the second one", "and to Germany?"],
    ["90.00 EUR", "shoes to France", "not that brand"],
    ["59.00 EUR", "shoes under 70", "to France"],
    ["", "shoes under 70", "the second one, to France"],
  ]) {
    assert.equal(totalsOf(await lastAnswer(errand, ...queries)), expected, queries.join(" → "));
  }
  assert.match(
    (await lastAnswer(errand, "shoes under 70", "the second one, to France")).text,
    /€20\.00 over the limit/,
  );
});

test("the terminal and a screen list, edit and forget preferences, and --ship-to outranks one", async (t) => {
  const dataDir = await stocked(GOODS);
  const run = (...args) => cli(dataDir, ["preference", ...args]);
  const totals = async (...args) =>
    totalsOf(JSON.parse((await cli(dataDir, ["ask", "alder shoes", "--json", ...args])).stdout));
  await run("set", "country", "de");
  assert.equal((await run("set", "country", "fr")).stdout, "1\tcountry\tFR\n");
  assert.deepEqual([await totals(), await totals("--ship-to", "DE")], ["59.00 EUR", "55.00 EUR"]);
  assert.match((await run("set", "currency", "gold")).stderr, /INVALID_INPUT.*not a currency code/);

  const { command } = await serve(t, dataDir);
  await command({ type: "set_preference", preference: { kind: "dislike", value: "Quorvane" } });
  await command({ type: "forget_preference", id: 1 });
  assert.deepEqual(brief(await command({ type: "preferences" })), ["dislike Quorvane"]);
  await run("forget", "--all");
  assert.deepEqual([(await run("list", "--json")).stdout, contentsOf(dataDir).includes("Quorvane")], ["[]\n", false]);
});
