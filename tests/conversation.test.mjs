// Follow-ups, and the limits that hold through a thread, on a small list.
import assert from "node:assert/strict";
import { test } from "node:test";
import { ask, open } from "./support/errand.mjs";
import { idsOf, lastAnswer, stocked } from "./support/lists.mjs";
import { call, say, startModel } from "./support/model.mjs";

test("rules follow up on the last answer, in English and Chinese", async (t) => {
  const errand = await open(t, { dataDir: await stocked(), shopping: true });
  for (const [expected, ...queries] of [
    ["abc", "rice"],
    ["c", "rice", "cheaper"],
    ["c", "rice", "太贵了，有更便宜的吗"],
    ["ca", "rice", "anything cheaper than the second one?"],
    ["bc", "rice", "not that brand"],
    ["bc", "rice", "有冇第二個牌子？"],
    ["b", "rice", "the second one"],
    ["c", "rice", "第三个"],
    ["c", "rice under $50", "actually, make it 25"],
    ["c", "rice under $50", "not that brand"],
    ["abc", "rice under $25", "forget the budget"],
    ["abc", "rice, not Alder", "any brand is fine"],
    ["bac", "rice", "which is best value per kg?"],
    ["b", "rice", "排第二嗰款幾好，就買佢"],
    ["c", "rice", "over $25 is too much"],
    ["bc", "rice, and leave Alder out"],
    ["bc", "rice", "not the first one"],
    ["ac", "rice", "不要第二个"],
    ["c", "rice", "the last one"],
    ["c", "rice", "the second one", "no, the third one"],
    ["ca", "rice", "the second one", "cheaper"],
    ["b", "rice", "5kg"],
    ["", "rice under $50", "long rice"],
    ["c", "rice under $50", "no budget changes, just not that brand"],
    ["", "rice", "number 2 pencils"],
    ["", "rice", "5号电池"],
    ["", "rice", "I need a cheaper fridge"],
    ["", "rice", "now a piano under $50"],
    ["b", "rice under $25 per kg"],
    ["ba", "rice, 每100克3元以内"],
    ["a", "rice under $35 per kg", "not that brand"],
    ["a", "I want Alder rice"],
    ["c", "rice that won't set me back more than $25"],
    ["bc", "rice, skip Alder tho"],
    ["g", "别给我推青禾，花生酱越便宜越好"],
    ["g", "除了青禾还有什么花生酱？"],
    ["bc", "找找rice，不要那个破Alder"],
    ["c", "rice, max 25"],
    ["de", "rice", "cheaper tea"],
    ["", "rice", "thanks!"],
    ["", "rice", "a piano under $50"],
  ]) {
    assert.equal(idsOf(await lastAnswer(errand, ...queries)), expected, queries.join(" → "));
  }
});

test("a category stands alone among chatter, but not beside a word that changes it or a limit that was not read", async (t) => {
  const errand = await open(t, { dataDir: await stocked(), shopping: true });
  const chatty = await lastAnswer(errand, "Cupboard's bare again, I need rice");
  assert.equal(idsOf(chatty), "abc");
  assert.match(chatty.text, /could not match “Cupboard.*searched without it/);
  for (const query of [
    "rice cooker",
    "wild rice",
    "rice for my parrot",
    "rice, organic if so",
    "rice, 25 being plenty",
    "rice, Alder stinks",
  ]) {
    assert.equal(idsOf(await lastAnswer(errand, query)), "", query);
  }
});

test("an exclusion carries to another product and past a restart, a budget does not, and the answer says so", async (t) => {
  const dataDir = await stocked();
  const before = await open(t, { dataDir, shopping: true });
  await ask(before, "rice under $25, not Alder", { threadId: "t" });
  await before.close();
  const after = await open(t, { dataDir, shopping: true });
  const { result } = await ask(after, "tea", { threadId: "t" });
  assert.equal(idsOf(result), "e");
  assert.match(result.text, /Left out: Alder\./);
  assert.equal(idsOf((await ask(after, "Alder tea", { threadId: "t" })).result), "d");
});

test("the best unit price leads, and a budget that nothing fits is missed by a stated amount", async (t) => {
  const errand = await open(t, { dataDir: await stocked(), shopping: true });
  assert.match(
    (await lastAnswer(errand, "rice, best unit price")).text,
    /^The best value I found is Birchen.*20.*\/kg/,
  );
  assert.match(
    (await lastAnswer(errand, "rice under $12")).text,
    /nearest price is \D*20.*It is \D*8\b.*over the limit/,
  );
});

test("a model can neither loosen a budget, nor invent one, nor pick an earlier offer that breaks a limit", async (t) => {
  const dataDir = await stocked();
  const answer = async (queries, ...replies) =>
    lastAnswer(await open(t, { dataDir, model: (await startModel(t, replies)).model, shopping: true }), ...queries);
  const search = (args) => call(["item_search", { query: "rice", ...args }]);
  const show = (...ids) => call(["shopping_summary", { ids }]);

  assert.equal(idsOf(await answer(["rice for 100 people, under $25"], search({ max_price: 100 }), say("Here."))), "c");
  assert.equal(idsOf(await answer(["rice"], search({ max_price: 25 }), say("Here."))), "abc");
  const all = [search(), show("o1", "o2", "o3")];
  const cheaper = await answer(["rice", "cheaper"], ...all, show("o1", "o2", "o3"));
  assert.equal(idsOf(cheaper), "c");
  assert.match(cheaper.text, /breaking your limits: 2/);
  assert.equal(idsOf(await answer(["rice", "not that brand"], ...all, show("o1"), search(), say("Here."))), "bc");
});

test("arguments whose meaning is plain are accepted, so a plain request takes two model calls", async (t) => {
  const { model, requests } = await startModel(t, [
    call(["item_search", { query: "rice", max_price: "50", min_price: "", exclude: "Alder", sort: "Price" }]),
    call(["shopping_summary", { ids: '["o1"]' }]),
  ]);
  const errand = await open(t, { dataDir: await stocked(), model, shopping: true });
  assert.deepEqual([idsOf(await lastAnswer(errand, "rice under $50")), requests.length], ["c", 2]);
});
