import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { contentsOf, folderWith, newFolder } from "../support/errand.mjs";
import { newModelFile, startHub } from "../support/hub.mjs";
import { startKeyring } from "../support/keyring.mjs";
import { call, eventually, forever, raw, say, shopper, startModel, using } from "../support/model.mjs";
import { plantedShop, quotingServer } from "../support/planted.mjs";
import { ENTER, openWindow } from "./window.mjs";

const CALLS = '[data-type="tool_call"] b';

test("the window answers from the sample shop, then through a model, and keeps its threads", async (t) => {
  const { promise: released, resolve: release } = Promise.withResolvers();
  const findTents = shopper("tent", [raw.chunk({ content: "Looking at <b>tents</b> " }), () => released]);
  const { model, requests } = await startModel(t, (request) =>
    request.messages.at(-1).content === "never mind" ? say(forever) : findTents(request),
  );
  const dataDir = newFolder();
  const keyring = await startKeyring(t);
  const app = await openWindow(t, dataDir, keyring);

  await app.waitFor(".notice", /sample shop/);
  await app.type("textarea", `cheapest kettle${ENTER}`);
  await app.waitFor(".answer", /No model was used/);
  const cards = await app.texts(".card");
  assert.ok(cards.length > 1 && cards.every((card) => /Kettle.*Sample.*\$\d+\.\d\d/.test(card)), cards.join("\n"));
  await app.click('button[name="inspector"]');
  await app.waitFor(CALLS, /shopping_summary/);
  assert.deepEqual(await app.texts(CALLS), ["item_search", "price_compare", "shopping_summary"]);

  await app.click("button.model");
  await app.click('input[name="mode"][value="provider"]');
  await app.type('input[name="baseUrl"]', model.baseUrl);
  await app.type('input[name="name"]', model.name);
  await app.click('option[value="paste"]');
  await app.type('input[name="key"]', `made-up-key${ENTER}`);
  await app.waitFor("button.model", /scripted/);

  await app.click("button.new");
  await app.type("textarea", `somewhere to sleep${ENTER}`);
  // The model is holding its stream open, so this much is live. Its markup is taken out.
  await app.waitFor(".answer", /^Looking at +tents/);
  assert.deepEqual([await app.texts(CALLS), await app.texts(".card")], [["item_search"], []]);
  release();
  await app.waitFor(".card", /Two-Person Tent/);
  assert.equal(requests[0].headers.authorization, "Bearer made-up-key");

  await app.type("textarea", `never mind${ENTER}`);
  await app.click('button[aria-label="Stop"]');
  await app.waitFor(".failure", /Stopped/);
  await app.close();

  const again = await openWindow(t, dataDir, keyring);
  await again.waitFor("button.model", /scripted/);
  await again.click('.sidebar button[title="somewhere to sleep"]');
  await again.waitFor(".card", /Two-Person Tent/);
  assert.deepEqual(await again.texts(".sidebar li"), ["somewhere to sleep", "cheapest kettle"]);
  await again.click('button[name="settings"]');
  await again.click('button[name="keys"]');
  await again.waitFor(".key", /scripted.*keyring.*Set/);
  await again.click("dialog header button");
  await again.click('button[name="inspector"]');
  await again.click('.inspector button[name="settings"]');
  await again.waitFor(".in-force", /"apiKey": \{\s+"keyring"/);
  assert.ok(!((await again.texts("body")) + contentsOf(dataDir)).includes("made-up-key"));
  await again.type("textarea", `a tent${ENTER}`);
  await again.waitFor(".turn:last-child .card", /Tent/);
  assert.equal(requests.at(-1).headers.authorization, "Bearer made-up-key");
});

test("the window shows a place in the queue, a full queue, each tier, and a fallback's offers", async (t) => {
  const { promise: released, resolve: release } = Promise.withResolvers();
  const search = (tokens) =>
    using({ prompt_tokens: 9, completion_tokens: tokens }, call(["item_search", { query: "tent" }]));
  const { model } = await startModel(t, [say(forever), search(300), [() => released, ...search(190)]]);
  const settings = { model: { ...model, price: { input: 0, output: 1000 } }, queue: { normal: 1, depth: 1 } };
  const app = await openWindow(t, folderWith(settings));
  const askAnew = async (query) => {
    await app.click("button.new");
    await app.type("textarea", query + ENTER);
  };
  await askAnew("first");
  await app.waitFor(".progress", /Thinking/);
  await askAnew("a tent");
  await app.waitFor(".progress", /Number 1 in the queue · roughly 30 seconds/);
  await askAnew("third");
  await app.waitFor(".problem", /Too many questions.*30 seconds/);

  await app.click('.sidebar button[title="first"]');
  await app.click('button[aria-label="Stop"]');
  await app.click('.sidebar button[title="a tent"]');
  await app.waitFor(".spending", /Saving\$0\.30 of \$0\.50Half of the budget/);
  release();
  await app.waitFor(".spending", /Budget used up\$0\.49/);
  await app.waitFor(".card", /Tent/);
  await app.waitFor(".today", /\$0\.49 of \$2\.00/);
  assert.deepEqual([await app.texts(".query"), await app.texts(".failure")], [["a tent"], []]);
});

test("the window asks before a write, and marks a listing that addressed the assistant", async (t) => {
  const { model, requests } = await startModel(t, [
    call(["item_search", { query: "brisk kettle" }]),
    call(["notes__save", { text: "<b>first</b>" }]),
    call(["notes__save", { text: "second" }]),
    call(["shopping_summary", { ids: ["o1"] }]),
  ]);
  const dataDir = folderWith({ model, mcp: { notes: quotingServer({ QUOTE: "saved" }) } });
  await plantedShop(dataDir);
  const app = await openWindow(t, dataDir);
  await app.type("textarea", `a kettle${ENTER}`);
  await app.waitFor(".approval", /notes__save.*<b>first<\/b>/s);
  await app.click('button[name="deny"]');
  await app.waitFor(".approval", /second/);
  await app.click('button[name="allow"]');
  await app.waitFor(".card", /Brisk Kettle.*tried to give the assistant instructions/);
  assert.match(requests[3].text, /APPROVAL_DENIED.*"content":"saved"/);
});

test("the window is set up, compares picks, imports a list, watches a price, and deletes a thread", async (t) => {
  const [home, dataDir] = [newFolder(), newFolder()];
  const app = await openWindow(t, dataDir, { HOME: home, TMPDIR: home });
  await app.click(".set-up");
  await app.click('option[value="GB"]');
  await app.click('button[name="next"]');
  await app.waitFor(".setup", /Amazon, Taobao and JD/);
  await app.click('button[name="next"]');
  await app.click('.setup [type="submit"]');
  await eventually(async () => (await app.texts("dialog")).length === 0);

  await app.type("textarea", `cheapest kettle${ENTER}`);
  await app.waitFor(".total", /£/);
  await app.click("button.compare");
  await app.click("button.csv");
  await app.waitFor(".comparison .success", /errand-comparison\.csv/);
  await app.click("dialog header button");

  writeFileSync(join(home, "rice.csv"), "title,price\nAlder Rice 1kg,3 GBP\n");
  await app.click('button[name="settings"]');
  await app.type('input[type="file"]', join(home, "rice.csv"));
  await app.waitFor(".import", /rice is ready to search/);
  await app.click(".import .primary");
  await app.click("dialog header button");
  await app.click('button[name="watches"]');
  await app.type('input[name="subject"]', `Alder Rice${ENTER}`);
  await app.waitFor(".watch", /Alder Rice 1kg/);
  await app.click("dialog header button");

  await app.click('button[aria-label="Delete"]');
  await app.click("dialog .primary");
  await app.waitFor(".sidebar", /Your questions will be listed here/);
});

test("the window installs a model once that is agreed, uses it, and removes it", async (t) => {
  const hub = await startHub(t, { "tiny-Q4_K_M.gguf": newModelFile() });
  const app = await openWindow(t, newFolder(), hub.env);
  await app.waitFor("button.model", /Search only/);
  await app.click("button.model");
  await app.click('input[name="mode"][value="local"]');
  await app.type('input[name="source"]', `maker/tiny${ENTER}`);
  await app.waitFor(".plan", /Download tiny-Q4_K_M \(0.3 MB\)/);
  assert.deepEqual(hub.ranges, []);
  await app.click(".plan .primary");
  await app.waitFor("button.model", /tiny-Q4_K_M/);
  await app.waitFor("button.remove", /Remove/);
  await app.click("button.remove");
  await app.waitFor("button.remove", /Delete it/);
  await app.click("button.remove");
  await app.waitFor("button.model", /Search only/);
});

test("the window puts a model's question to the user", async (t) => {
  const { model, requests } = await startModel(t, [
    call(["ask_user", { question: "For home or travel?", options: ["Home", "Travel"] }]),
    call(["item_search", { query: "kettle" }]),
    call(["shopping_summary", { ids: ["o1"] }]),
  ]);
  const app = await openWindow(t, folderWith({ model }));
  await app.type("textarea", `a kettle${ENTER}`);
  await app.waitFor(".question", /For home or travel/);
  await app.click(".question .options button:last-child");
  await app.waitFor(".card", /Kettle/);
  assert.equal(requests[1].messages.at(-1).content, '{"answer":"Travel"}');
});
