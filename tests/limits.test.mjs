// An input past its limit in docs/limits.md is refused by name. Limits of one feature are tested with that feature.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ask, cli, newFolder, open } from "./support/errand.mjs";
import { call, say, startModel } from "./support/model.mjs";
import { serve } from "./support/serve.mjs";
import { define, resultsIn } from "./support/tools.mjs";
import { workbook } from "./support/workbook.mjs";

const MB = 1 << 20;
const long = (bytes) => "a".repeat(bytes);

function fileOf(content) {
  const path = join(newFolder(), "file");
  writeFileSync(path, content);
  return path;
}

test("what a host gives the addon", async (t) => {
  const { model, requests } = await startModel(t, () => say("ok"));
  await assert.rejects(open(t, { model, system: long(32 * MB) }), /32 MB of JSON/);
  await assert.rejects(open(t, { model, tools: [define("t", () => "", { description: long(MB) })] }), /over 1 MB/);
  const keyed = await open(t, { model: { ...model, apiKey: long(65_537) } });
  assert.deepEqual([(await ask(keyed, "q")).error.message, requests], ["A key may be 65,536 bytes long at most.", []]);

  const errand = await open(t, { model });
  await assert.rejects(errand.submit({ query: long(4 * MB + 1) }), /over 4 MB/);
  await assert.rejects(errand.submit({ query: "q", output: { description: long(32 * MB) } }), /32 MB of JSON/);
  await assert.rejects(errand.preferences({ user: long(257) }), /256 bytes/);
  await assert.rejects(errand.threads({ words: long(1001) }), /1,000 characters/);
  assert.equal((await ask(errand, "q")).result.text, "ok");
});

test("preferences, whether they are set or stated in a question", async (t) => {
  const errand = await open(t, { shopping: true });
  await errand.setPreference({ kind: "currency", value: "USD" });
  for (let count = 1; count < 1000; count++) await errand.setPreference({ kind: "dislike", value: `brand ${count}` });
  await assert.rejects(errand.setPreference({ kind: "dislike", value: "one more" }), /1,000 preferences/);
  assert.match((await ask(errand, "I never buy leather")).error.message, /1,000 preferences/);
  await errand.setPreference({ kind: "currency", value: "EUR" });
  const kept = await errand.preferences();
  assert.deepEqual([kept.length, kept[0].value], [1000, "EUR"]);
});

test("what a model or a tool sends back", async (t) => {
  const padding = `: ${long(MB)}\n\n`;
  const flood = async (response) => {
    for (let error; !error;) error = await new Promise((resolve) => response.write(padding, resolve));
  };
  const { model, requests } = await startModel(t, [
    call(...Array(1001).fill(["big", { key: "k" }])),
    [flood],
    call(["big", { key: "k" }]),
    say("ok"),
  ]);
  const errand = await open(t, { model, tools: [define("big", () => long(256 * MB + 1))] });
  assert.match((await ask(errand, "q")).error.message, /over 1,000 tool calls/);
  const { error, ofType } = await ask(errand, "q");
  assert.deepEqual(
    [error.code, error.message, ofType("retry")],
    ["BAD_REPLY", "The model's reply is over 256 MB.", []],
  );
  assert.equal((await ask(errand, "q")).result.text, "ok");
  assert.match(resultsIn(requests.at(-1))[0], /its result is over 256 MB/);
});

test("a command over HTTP", async (t) => {
  const { command } = await serve(t);
  assert.match((await command({ type: "submit", query: long(32 * MB) })).message, /32 MB of JSON/);
  assert.match((await command({ type: "upload", name: "a", offset: 2048 * MB, base64: "YQ==" })).message, /2 GB/);
  assert.match((await command({ type: "add_watch", subject: long(4097) })).message, /4,096 bytes/);
  assert.equal((await command({ type: "submit", query: "kettle" })).admission, "started");
});

test("files", async () => {
  const unclosed = Array.from({ length: 300 }, (_, index) => `<b id=${index}>`).join("");
  const prices = Array(51).fill({ supermarketCode: "AEON", price: "1" });
  const refusals = [
    [["config", "set", "--from", fileOf(long(16 * MB + 1))], /over 16 MB/],
    [["offer", fileOf(`<p>${unclosed}${"<p>x".repeat(100_000)}`)], /1,000,000 nodes/],
    [
      [
        "catalog",
        "import",
        fileOf(
          workbook([
            ["title", "price"],
            [long(MB), 1],
          ]),
        ),
      ],
      /Row 2: a cell may hold 128 KB/,
    ],
    [["catalog", "import", fileOf(JSON.stringify([{ code: "1", name: { en: "Tea" }, prices }]))], /over 50 prices/],
    [["catalog", "import", fileOf("title,price\nTea,1"), "--name", long(201)], /200 characters/],
  ];
  for (const [args, message] of refusals) {
    const { status, stderr } = await cli(newFolder(), args);
    assert.deepEqual([status, message.test(stderr)], [1, true], stderr);
  }
});
