// What a screen can do with threads, shops and budgets, through `errand serve`.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import http from "node:http";
import { test } from "node:test";
import { contentsOf, folderWith, newFolder } from "./support/errand.mjs";
import { stocked } from "./support/lists.mjs";
import { eventually, shopper, startModel } from "./support/model.mjs";
import { serve } from "./support/serve.mjs";
import { startSite, wooProduct, wooShop } from "./support/shops.mjs";

async function screen(t, dataDir) {
  const home = newFolder();
  const { command, events } = await serve(t, dataDir, { HOME: home, XDG_CONFIG_HOME: home });
  const ask = async (query) => {
    const { threadId } = await command({ type: "submit", query });
    return eventually(() => events.find((it) => it.type === "done" && it.threadId === threadId));
  };
  return { command, ask };
}

test("threads are searched, renamed, exported, and deleted from the disk", async (t) => {
  const dataDir = await stocked();
  const { command, ask } = await screen(t, dataDir);
  const [{ threadId }] = [await ask("rice, please, for my grandmother Zoë"), await ask("花生酱")];
  await ask("cheapest tea");
  const titles = async (words) => (await command({ type: "threads", words })).map(({ title }) => title.slice(0, 4));
  assert.deepEqual(await Promise.all(["ZOË rice", "生酱", "black tea", "%"].map(titles)), [
    ["rice"],
    ["花生酱"],
    ["chea"],
    [],
  ]);

  await command({ type: "rename_thread", threadId, title: "Gift" });
  assert.deepEqual([await titles("gift"), await titles("grandmother")], [["Gift"], ["Gift"]]);
  assert.equal((await command({ type: "rename_thread", threadId, title: " " })).code, "INVALID_INPUT");

  const save = () => command({ type: "export", threadId, what: { kind: "conversation" } });
  const paths = [await save(), await save()];
  assert.match(paths.join(), /conversation\.txt,.*conversation-2\.txt$/);
  assert.match(readFileSync(paths[0], "utf8"), /^> rice, please, for my grandmother Zoë\n\n\w/);

  await command({ type: "delete_thread", threadId });
  assert.equal((await titles()).length, 2);
  assert.deepEqual(
    ["grandmother", "Gift", threadId].filter((it) => contentsOf(dataDir).includes(it)),
    [],
  );
});

test("a comparison names other sellers, and no seller's text in its CSV is a formula", async (t) => {
  const list = `id,title,price,seller,category,gtin,condition
a,"=1+1 Kettle;=2+2",20 GBP,@Larkmoor,Kettles,4006381333931,
b,"=1+1 Kettle;=2+2",25 GBP,Ninefern,Kettles,4006381333931,
c,"水壶 ""Tall"" Kettle",30 GBP,+Quill,Kettles,,used
`;
  const { command, ask } = await screen(t, await stocked(list));
  const { threadId, result } = await ask("cheapest kettle");
  assert.deepEqual(
    result.picks[0].otherSellers.map(({ seller, total }) => [seller, total.amount]),
    [["Ninefern", "25.00"]],
  );
  const csv = readFileSync(await command({ type: "export", threadId, what: { kind: "comparison", seq: 1 } }), "utf8");
  const [header, first, second] = csv.split("\n");
  assert.ok(header.startsWith('\ufeff"title"'));
  assert.ok(first.startsWith(`"'=1+1 Kettle;'=2+2","","","'@Larkmoor","20.00","","GBP","","","unknown"`), first);
  assert.ok(second.startsWith(`"水壶 ""Tall"" Kettle","","used","'+Quill"`), second);
});

test("a shop that is added or turned off counts from the next question", async (t) => {
  const site = await startSite(t, wooShop([wooProduct(1, "Copper Kettle", "1000")]));
  const { command, ask } = await screen(t, folderWith({ market: { ratesUrl: site.url } }));
  assert.equal((await ask("kettle")).result.picks[0].sample, true);
  const name = await command({ type: "add_shop", url: site.url });
  assert.equal(typeof (await command({ type: "check_source", name })), "number");
  assert.equal((await ask("a kettle")).result.picks[0].title, "Copper Kettle");
  await command({ type: "change_source", name, change: { enabled: false } });
  assert.equal((await ask("one kettle")).result.picks[0].sample, true);
});

test("a change that is saved while a shop is being added is kept", async (t) => {
  let resolve;
  const [promise, shop] = [new Promise((it) => (resolve = it)), wooShop([wooProduct(1, "Kettle", "1000")])];
  const site = await startSite(t, (request) => promise.then(() => shop(request)));
  const { command } = await screen(t, folderWith({ market: { ratesUrl: site.url } }));
  const adding = command({ type: "add_shop", url: site.url });
  await eventually(() => site.requests.length > 0);
  await command({ type: "set_budget", budget: { taskUsd: 0.01, dayUsd: 0.02 } });
  resolve();
  const name = await adding;
  const { budget, market } = await command({ type: "settings" });
  assert.deepEqual([budget.dayUsd, Object.keys(market.sources)], [0.02, [name]]);
});

test("a new budget holds from the next question, and spending is listed by day", async (t) => {
  const { model } = await startModel(t, shopper("kettle"));
  const dataDir = folderWith({ model: { ...model, price: { input: 1, output: 1 } } });
  const { command, ask } = await screen(t, dataDir);
  const { costUsd } = (await ask("kettle")).result;
  assert.deepEqual(
    (await command({ type: "spending" })).map(({ usd }) => usd),
    [costUsd],
  );
  await command({ type: "set_budget", budget: { taskUsd: 0.5, dayUsd: 0 } });
  assert.equal((await ask("a kettle")).result.reason, "budget");
  assert.equal((await (await screen(t, dataDir)).command({ type: "settings" })).budget.dayUsd, 0);
});

test("a picture comes only from an address that is allowed, and only if it is one", async (t) => {
  const server = http.createServer(({ url }, res) => res.writeHead(200, { "content-type": `image${url}` }).end("abc"));
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  t.after(() => server.close().closeAllConnections());
  const host = `127.0.0.1:${server.address().port}`;
  const [strict, lenient] = [await screen(t, newFolder()), await screen(t, folderWith({ allowPrivate: [host] }))];
  const picture = ({ command }, kind) => command({ type: "picture", url: `http://${host}/${kind}` });
  assert.equal((await picture(strict, "png")).code, "ADDRESS_REFUSED");
  assert.equal(await picture(lenient, "png"), "data:image/png;base64,YWJj");
  assert.equal((await picture(lenient, "svg+xml")).code, "BAD_REPLY");
});
