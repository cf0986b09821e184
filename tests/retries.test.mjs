// Retries, breakers and trust, through the addon.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { root } from "../scripts/lib/run.mjs";
import { ask, newFolder, open } from "./support/errand.mjs";
import { call, forever, raw, say, startModel } from "./support/model.mjs";
import { define } from "./support/tools.mjs";

const refuse = (status, code, headers = { "retry-after-ms": "1" }) => ({ status, headers, body: { error: { code } } });

test("passing faults are retried, and the text of a failed try is void", async (t) => {
  const script = [[raw.chunk({ content: "The ans" })], refuse(429), refuse(503), say("The answer.")];
  const { model, requests } = await startModel(t, script);
  const { result, events, ofType } = await ask(await open(t, { model }), "q");

  assert.deepEqual(
    ofType("retry").map(({ attempt, code }) => `${attempt} ${code}`),
    ["1 TRANSPORT", "2 RATE_LIMIT", "3 SERVER"],
  );
  assert.deepEqual(
    ofType("retry").map(({ waitMs }) => (waitMs >= 500 ? "backoff" : waitMs)),
    ["backoff", 1, 1],
  );
  assert.deepEqual(
    events.slice(1, 3).map(({ type }) => type),
    ["text", "retry"],
  );
  assert.deepEqual([result.text, new Set(requests.map(({ text }) => text)).size], ["The answer.", 1]);
});

test("an empty reply is retried", async (t) => {
  const { model } = await startModel(t, [raw.ending("stop"), say("ok")]);
  assert.equal((await ask(await open(t, { model }), "q")).ofType("retry")[0].code, "EMPTY_REPLY");
});

test("a bad key, spent quota, a bad request and a very long wait are never retried", async (t) => {
  const cases = [
    [refuse(401), "AUTH"],
    [refuse(429, "credit_balance_exhausted"), "QUOTA"],
    [refuse(400), "BAD_REQUEST"],
    [refuse(429, "slow_down", { "retry-after": "3600" }), "RATE_LIMIT"],
  ];
  for (const [reply, code] of cases) {
    const { model, requests } = await startModel(t, () => reply);
    const { task } = await ask(await open(t, { model }), "q");
    await assert.rejects(
      task.result(),
      code === "RATE_LIMIT" ? { code, retryable: true, retryAfterMs: 3_600_000 } : { code, retryable: false },
    );
    assert.equal(requests.length, 1);
  }
});

test("a wait can be cancelled", async (t) => {
  const { model, requests } = await startModel(t, () => refuse(429, "slow_down", { "retry-after": "100" }));
  const task = await (await open(t, { model })).submit({ query: "q" });
  for await (const event of task) if (event.type === "retry") task.cancel();
  await assert.rejects(task.result(), { code: "CANCELLED" });
  assert.equal(requests.length, 1);
});

test("three tasks that fail after their retries open the model's breaker", async (t) => {
  const { model, requests } = await startModel(t, () => refuse(500));
  const errand = await open(t, { model });
  const errors = [];
  for (let n = 0; n < 4; n++) errors.push((await ask(errand, "q")).error);
  assert.deepEqual(
    errors.map(({ code }) => code),
    ["SERVER", "SERVER", "SERVER", "CIRCUIT_OPEN"],
  );
  assert.deepEqual([requests.length, errors[3].retryable, errors[3].retryAfterMs > 1000], [15, true, true]);
});

test("a tool's breaker counts passing faults in a row, and nothing else", async (t) => {
  const outcomes = {
    empty: () => "",
    missing: () => Promise.reject(new Error("no such file")),
    busy: () => Promise.reject(Object.assign(new Error("busy"), { status: 503 })),
    down: () =>
      Promise.reject(
        new TypeError("fetch failed", { cause: Object.assign(new Error("refused"), { code: "ECONNREFUSED" }) }),
      ),
    slow: forever,
  };
  const keys = ["missing", "missing", "missing", "busy", "down", "empty", "busy", 7, "down", "slow", "empty"];
  const script = [...keys.map((key) => call(["flaky", { key }])), call(["other", { key: "k" }]), say("ok")];
  const { model } = await startModel(t, script);
  const tools = [define("flaky", ({ key }) => outcomes[key](), { timeoutMs: 300 }), define("other", () => "fine")];
  const results = (await ask(await open(t, { model, tools }), "q")).ofType("tool_result");

  assert.deepEqual(
    results.slice(7).map(({ code }) => code),
    ["INVALID_ARGUMENTS", "TOOL_FAILED", "TOOL_TIMEOUT", "CIRCUIT_OPEN", undefined],
  );
  assert.match(results[4].preview, /fetch failed, caused by Error: refused/);
});

test("a company's CA is trusted when it is named, and not before", async (t) => {
  const folder = newFolder();
  const certify = (name, subject, ...more) => {
    const files = ["-keyout", `${name}.key`, "-out", `${name}.pem`];
    const key = ["-newkey", "rsa:2048", "-nodes"];
    execFileSync("openssl", ["req", "-x509", ...key, "-days", "2", "-subj", subject, ...files, ...more], {
      cwd: folder,
      stdio: "ignore",
    });
  };
  certify("ca", "/CN=Test CA");
  const extensions = ["subjectAltName=IP:127.0.0.1", "basicConstraints=CA:FALSE"].flatMap((it) => ["-addext", it]);
  certify("server", "/CN=127.0.0.1", "-CA", "ca.pem", "-CAkey", "ca.key", ...extensions);
  const tls = { key: readFileSync(join(folder, "server.key")), cert: readFileSync(join(folder, "server.pem")) };
  const { model, requests } = await startModel(t, () => say("ok"), tls);

  const { error } = await ask(await open(t, { model }), "q");
  assert.deepEqual([error.code, requests.length], ["TRANSPORT", 0]);
  assert.match(error.cause, /certificate/);
  assert.equal((await ask(await open(t, { model, caFile: join(folder, "ca.pem") }), "q")).result.text, "ok");
});

test("all 23 of the benchmark's fault cases come out right", () => {
  const { stdout } = spawnSync(process.execPath, [join(root, "bench/faults.mjs"), "--adapters", "errand"], {
    encoding: "utf8",
  });
  assert.match(stdout, /errand: 23 of 23 right/);
});
