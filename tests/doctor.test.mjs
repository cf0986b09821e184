import assert from "node:assert/strict";
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { ask, cli, contentsOf, newFolder, open } from "./support/errand.mjs";
import { call, say, startModel } from "./support/model.mjs";
import { define } from "./support/tools.mjs";

test("the doctor passes a sound set-up, and names each part that is not", async (t) => {
  const { model } = await startModel(t, [say("OK"), { status: 401, body: { error: "Invalid API Key" } }]);
  const dataDir = newFolder();
  writeFileSync(join(dataDir, "settings.json"), JSON.stringify({ model }));
  const sound = await cli(dataDir, ["doctor"]);
  assert.deepEqual([sound.status, sound.stdout.match(/^ok /gm).length], [0, 5]);

  writeFileSync(join(dataDir, "journal.db"), "x".repeat(4096));
  const { status, stdout } = await cli(dataDir, ["doctor"]);
  assert.equal(status, 1);
  assert.match(stdout, /FAIL {2}journal.*\nok {4}catalogues.*\nFAIL {2}model.*Invalid API Key/);
});

test("a report is a redacted timeline, then four headings", async (t) => {
  const busy = { status: 503, headers: { "retry-after-ms": "1" } };
  const { model } = await startModel(t, [
    busy,
    call(["lookup", { key: `${homedir()}/notes` }]),
    say("Sorry.\n# Not a heading"),
  ]);
  const dataDir = newFolder();
  const tools = [define("lookup", () => Promise.reject(new Error("disk on fire")))];
  await ask(await open(t, { dataDir, model, tools }), "use sk-made0up0key0000 and plain-made-up-key", {
    threadId: "t",
    user: "u",
  });
  writeFileSync(join(dataDir, "settings.json"), JSON.stringify({ model: { ...model, apiKey: { env: "KEY" } } }));

  const { stdout } = await cli(dataDir, ["doctor", "--report", "t", "--user", "u"], { KEY: "plain-made-up-key" });
  assert.match(
    stdout,
    /asked "use \[redacted\] and \[redacted\]"[\s\S]*retry 1 after SERVER[\s\S]*key.*\[redacted\][\s\S]*TOOL_FAILED.*disk on fire/,
  );
  const headings = ["Timeline", "What broke", "The mechanism", "Why each safety net missed it", "What guard was added"];
  assert.deepEqual(stdout.match(/^#.*/gm), ["# Incident report", ...headings.map((it) => `## ${it}`)]);
  assert.equal((await cli(dataDir, ["doctor", "--report", "t"])).status, 1);
});

test("ERRAND_LOG sets the level, and only a week of logs is kept", async () => {
  const dataDir = newFolder();
  const logs = join(dataDir, "logs");
  mkdirSync(logs);
  for (let day = 10; day < 20; day++) await sleep(5, writeFileSync(join(logs, `errand.2020-01-${day}.log`), ""));
  await cli(dataDir, ["ask", "kettle"], { ERRAND_LOG: "" });
  assert.deepEqual([contentsOf(logs), readdirSync(logs).length <= 7], ["", true]);
  await cli(dataDir, ["ask", "kettle"], { ERRAND_LOG: "debug" });
  assert.match(contentsOf(logs), /DEBUG.*item_search/);
  assert.match((await cli(dataDir, ["ask", "kettle"], { ERRAND_LOG: "loud" })).stderr, /ERRAND_LOG must be/);
});
