// Installing and choosing a local model, and what a user is told when it cannot run.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import http from "node:http";
import { join, relative } from "node:path";
import { test } from "node:test";
import { root } from "../scripts/lib/run.mjs";
import { ask, cli, newFolder, open, startCli } from "./support/errand.mjs";
import { newModelFile, sha256, startHub } from "./support/hub.mjs";
import { eventually } from "./support/model.mjs";
import { serve } from "./support/serve.mjs";

const FILE = newModelFile();
const filesIn = (dataDir) => readdirSync(join(dataDir, "models"));
const savedModel = (dataDir) => JSON.parse(readFileSync(join(dataDir, "settings.json"))).model;
const stall = (res, bytes) => res.write(bytes.subarray(0, 100_000));

async function withHub(t, files) {
  const [hub, dataDir] = [await startHub(t, { "tiny-Q4_K_M.gguf": FILE, ...files }), newFolder()];
  return { hub, dataDir, model: (...args) => cli(dataDir, ["model", ...args], hub.env) };
}

function written(name, contents, mode) {
  const path = join(newFolder(), name);
  writeFileSync(path, contents, { mode });
  return path;
}

test("a model is downloaded only once that is agreed, then used, listed and removed", async (t) => {
  const { hub, dataDir, model } = await withHub(t, { "tiny-Q8_0.gguf": newModelFile(), "mmproj-Q4_K_M.gguf": FILE });
  assert.match((await model("install", "maker/tiny")).stderr, /Download tiny-Q4_K_M \(300.00 kB\).*--yes/);
  assert.deepEqual(hub.ranges, []);

  assert.equal((await model("install", "maker/tiny", "--yes")).status, 0);
  assert.deepEqual(readFileSync(join(dataDir, "models/tiny-Q4_K_M.gguf")), FILE);
  assert.deepEqual(savedModel(dataDir), { provider: "local", name: "tiny-Q4_K_M" });
  assert.equal(
    (await model("install", "https://huggingface.co/maker/tiny/blob/main/tiny-Q4_K_M.gguf?download=true")).status,
    0,
  );
  assert.match((await model("install", "maker/tiny:q8_0", "-y")).stderr, /errand model use tiny-Q8_0/);
  assert.equal(hub.ranges.length, 2);
  assert.equal((await model("list")).stdout, "tiny-Q4_K_M\t300.00 kB\tin use\ntiny-Q8_0\t300.00 kB\n");

  assert.match((await model("remove", "../settings.json")).stderr, /No model is installed/);
  await model("remove", "tiny-Q8_0");
  assert.equal(savedModel(dataDir).name, "tiny-Q4_K_M");
  writeFileSync(join(dataDir, "models/tiny-Q4_K_M.gguf"), "damaged");
  assert.match((await model("remove", "tiny-Q4_K_M.gguf")).stdout, /Rules now/);
  assert.deepEqual([filesIn(dataDir), savedModel(dataDir)], [[], undefined]);
});

test("a download goes on from where a broken line or a kill left it", async (t) => {
  for (const honoursRange of [true, false]) {
    const { hub, dataDir, model } = await withHub(t);
    Object.assign(hub, { honoursRange, send: stall });
    const { child } = startCli(t, dataDir, ["model", "install", "maker/tiny", "-y"], hub.env);
    await eventually(
      () => hub.ranges.length > 0 && statSync(join(dataDir, "models", filesIn(dataDir)[0])).size === 100_000,
    );
    assert.match((await model("install", "maker/tiny", "-y")).stderr, /being downloaded already/);
    child.kill("SIGKILL");
    await once(child, "exit");
    assert.match((await model("list")).stdout, /unfinished/);
    assert.match((await model("use", "tiny-Q4_K_M")).stderr, /neither an installed model nor a file/);

    hub.send = (res, bytes) =>
      hub.ranges.length > 2 ? res.end(bytes) : res.write(bytes.subarray(0, 50_000), () => res.socket.end());
    assert.equal((await model("install", "maker/tiny", "-y")).status, 0);
    assert.deepEqual(hub.ranges, [undefined, "bytes=100000-", honoursRange ? "bytes=150000-" : "bytes=50000-"]);
    assert.deepEqual(
      [filesIn(dataDir), readFileSync(join(dataDir, "models/tiny-Q4_K_M.gguf"))],
      [["tiny-Q4_K_M.gguf"], FILE],
    );
  }
});

test("what is too large, damaged, unchecked or no model is refused, and leaves nothing", async (t) => {
  const files = { "page.gguf": Buffer.from("<html>"), "SmolLM3-Q4_K_M.gguf": FILE, "big-00001-of-00002.gguf": FILE };
  const { hub, dataDir, model } = await withHub(t, files);
  const plain = `${hub.env.HF_ENDPOINT}/store/tiny-Q4_K_M.gguf`;
  for (const [expected, ...args] of [
    [/does not match its checksum/],
    [/not a GGUF file/, "maker/tiny/page.gguf"],
    [/no such model/, "maker/tiny/absent.gguf"],
    [/no Q2_K file. Name one of: tiny-Q4_K_M.gguf/, "maker/tiny:Q2_K"],
    [/several parts/, "maker/tiny/big-00001-of-00002.gguf"],
    [/a file that exists/, "./absent.gguf"],
    [/--sha256/, plain],
  ]) {
    const { status, stderr } = await model("install", "-y", ...args);
    assert.match(stderr, expected);
    assert.deepEqual([status, filesIn(dataDir)], [1, []]);
  }
  hub.size = 10 ** 15;
  assert.match((await model("install", "-y", "maker/tiny")).stderr, /STORAGE.*the disk has \d+ MB free/);
  assert.equal((await model("install", "-y", plain, "--sha256", sha256(FILE))).status, 0);
});

test("a file is used where it is, and a running server's models are offered", async (t) => {
  const server = http.createServer((_, res) => res.end('{"data":[{"id":"qwen3:4b"},{"id":"nomic-embed-text"}]}'));
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  const [baseUrl, dataDir, file] = [
    `http://127.0.0.1:${server.address().port}/v1`,
    newFolder(),
    written("我的 model.gguf", FILE),
  ];
  const model = (...args) => cli(dataDir, ["model", ...args], { ERRAND_MODEL_SERVERS: `ollama=${baseUrl}` });

  assert.equal((await model("list")).stdout, "qwen3:4b\tOllama\n");
  await model("use", "qwen3:4b");
  assert.deepEqual(savedModel(dataDir), { provider: "ollama", baseUrl, name: "qwen3:4b" });
  await model("install", file);
  assert.equal(savedModel(dataDir).name, "qwen3:4b");
  await model("use", relative(root, file));
  assert.deepEqual(savedModel(dataDir), { provider: "local", name: file });
  await cli(dataDir, ["config", "set", "model.contextTokens", "8192"]);
  await model("use", file);
  assert.equal(savedModel(dataDir).contextTokens, 8192);
  assert.match((await model("use", "README.md")).stderr, /not a GGUF file/);
  await model("use", "--none");
  assert.equal(savedModel(dataDir), undefined);
});

test("a screen can follow a download, stop it, and go on", async (t) => {
  const { hub, dataDir } = await withHub(t);
  const { command } = await serve(t, dataDir, hub.env);
  const [source, finish] = ["maker/tiny", hub.send];
  hub.send = stall;
  const stopped = command({ type: "install_model", source });
  await eventually(async () => (await command({ type: "local_models" })).download?.doneBytes === 100_000);
  await command({ type: "stop_download" });
  assert.equal((await stopped).code, "CANCELLED");

  const plan = await command({ type: "plan_download", source });
  assert.deepEqual(plan, { name: "tiny-Q4_K_M", host: "127.0.0.1", bytes: FILE.length, doneBytes: 100_000 });
  hub.send = finish;
  await command({ type: "install_model", source });
  assert.equal((await command({ type: "settings" })).model.name, "tiny-Q4_K_M");
  assert.equal((await command({ type: "status" })).pools.normal.capacity, 1);
});

test("a missing file, a missing program and an unfit processor are each named, with no retry", async (t) => {
  const name = written("m.gguf", FILE);
  for (const [expected, model, command] of [
    [/neither an installed model nor a file/, `${name}.absent`, "sh"],
    [/needs errand-infer/, name, `${name}.absent`],
    [/cannot run on this processor/, name, written("infer", "#!/bin/sh\nulimit -c 0; kill -ILL $$", 0o755)],
  ]) {
    const errand = await open(t, { model: { provider: "local", name: model }, infer: { command } });
    const { error, ofType } = await ask(errand, "hi");
    assert.match(error.message, expected);
    assert.deepEqual(ofType("retry"), []);
  }
  await assert.rejects(open(t, { model: { provider: "local", name, apiKey: "made-up" } }), /takes no baseUrl, apiKey/);
});
