import assert from "node:assert/strict";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { cli, newFolder, startCli } from "./support/errand.mjs";
import { eventually, forever, say, shopper, startModel } from "./support/model.mjs";

const FEED = `id,title,price,availability,link,gtin
a,Glass Teapot 1L,"12,50",in stock,https://one.example/a,4006381333931
b,Teapot (glass) 1 litre,11.90,,https://two.example/b,4006381333931
c,Iron Teapot,ask us,,,
d,Clay Teapot,,,,
`;

function feedFile(text) {
  const file = join(newFolder(), "teaware.csv");
  writeFileSync(file, text);
  return file;
}

const flagsOf = (model) => ["--base-url", model.baseUrl, "--model", model.name];

test("a feed is imported, asked about, replaced and removed", async () => {
  const [dataDir, file] = [newFolder(), feedFile(FEED)];
  const picksFor = async (query) => JSON.parse((await cli(dataDir, ["ask", query, "--json"])).stdout).picks;

  const bare = await cli(dataDir, ["catalog", "import", file]);
  assert.equal(bare.stdout, "Imported teaware: 3 offers, 1 skipped.\n");
  assert.match(bare.stderr, /line 4: price: "ask us"[\s\S]*currency is unknown for 2 offers/);
  assert.deepEqual((await picksFor("cheapest teapot"))[0].price, { amount: "11.90" });

  assert.match((await cli(dataDir, ["catalog", "import", file, "--currency", "eur"])).stdout, /^Replaced teaware/);
  const [glass, clay] = await picksFor("cheapest teapot");
  assert.deepEqual(
    [glass.price, glass.url, glass.stock, glass.sample],
    [{ amount: "11.90", currency: "EUR" }, "https://two.example/b", "unknown", false],
  );
  assert.deepEqual([clay.sourceId, clay.price, clay.total], ["d", undefined, undefined]);
  assert.match((await cli(dataDir, ["ask", "glass", "teapot"])).stdout, /1\. Teapot.*\n {3}€11\.90 · two\.example/);

  const broken = await cli(dataDir, ["catalog", "import", feedFile('title,price\n"Pot,1\n'), "--name", "teaware"]);
  assert.deepEqual([broken.status, broken.stdout], [1, ""]);
  assert.match((await cli(dataDir, ["catalog", "list"])).stdout, /^teaware\t3 offers\t/);

  assert.equal((await cli(dataDir, ["catalog", "remove", "teaware"])).status, 0);
  assert.equal((await cli(dataDir, ["catalog", "remove", "teaware"])).status, 1);
  assert.ok((await picksFor("kettle"))[0].sample);
});

test("ask goes through a model, and --thread continues in a new process", async (t) => {
  const { model, requests } = await startModel(t, shopper("tent"));
  const dataDir = newFolder();
  const args = [...flagsOf(model), "--key-env", "KEY", "--thread", "trip", "--json"];
  const { status, stdout } = await cli(dataDir, ["ask", "somewhere to sleep outdoors", ...args], { KEY: "made-up" });
  const { outcome, threadId, picks } = JSON.parse(stdout);
  assert.deepEqual([status, outcome, threadId], [0, "answered", "trip"]);
  assert.match(picks[0].title, /Tent/);
  assert.equal(requests[0].headers.authorization, "Bearer made-up");

  await cli(dataDir, ["ask", "again", ...args], { KEY: "made-up" });
  assert.ok(requests[2].text.startsWith(requests[1].text.slice(0, -2)));
});

test("a failure exits 1 with its code, and leaves standard output empty", async (t) => {
  const { model } = await startModel(t, [{ status: 401, body: { error: { message: "Invalid API Key" } } }]);
  const { status, stdout, stderr } = await cli(newFolder(), ["ask", "kettle", "--json", ...flagsOf(model)]);
  assert.deepEqual([status, stdout], [1, ""]);
  assert.match(stderr, /AUTH.*Invalid API Key/);
});

test("a model's text cannot command the terminal", async (t) => {
  const { model } = await startModel(t, [say("Hi\u001b[2J\r there")]);
  assert.equal((await cli(newFolder(), ["ask", "hello", ...flagsOf(model)])).stdout, "Hi[2J there\n");
});

test("Ctrl-C cancels the task", async (t) => {
  const { model, requests } = await startModel(t, [[forever]]);
  const { child } = startCli(t, newFolder(), ["ask", "kettle", ...flagsOf(model)]);
  await eventually(() => requests.length === 1);
  child.kill("SIGINT");
  assert.deepEqual(await once(child, "exit"), [130, null]);
});
