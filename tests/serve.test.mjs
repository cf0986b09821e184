import assert from "node:assert/strict";
import { test } from "node:test";
import { cli, contentsOf, folderWith, newFolder } from "./support/errand.mjs";
import { eventually, forever, gatedModel, raw, say, shopper, startModel } from "./support/model.mjs";
import { serve } from "./support/serve.mjs";

test("it serves the UI, and answers through a model that is then saved", async (t) => {
  const { model, requests } = await startModel(t, shopper("toaster", [raw.chunk({ content: "One moment. " })]));
  const dataDir = newFolder();
  const { url, request, textOf, command, events } = await serve(t, dataDir);
  const [, script] = /src="([^"]+\.js)"/.exec(await textOf(await request(url)));
  assert.match((await request(script)).headers["content-type"], /javascript/);

  await command({ type: "set_model", model, keepKey: false });
  const { threadId } = await command({ type: "submit", query: "something for bread" });
  const { result } = await eventually(() => events.find(({ type }) => type === "done"));
  assert.match(result.picks[0].title, /Toaster/);
  assert.deepEqual(
    (await command({ type: "threads" })).map(({ id, title }) => [id, title]),
    [[threadId, "something for bread"]],
  );

  // The journal gives back what was heard live, but for the answer's text, which its result holds.
  const untimed = (list) => list.filter(({ delta }) => delta?.trim() !== result.text).map(({ at, ...event }) => event);
  assert.deepEqual(untimed((await command({ type: "thread", threadId })).events), untimed(events));

  await cli(dataDir, ["ask", "and in the terminal"]);
  assert.equal(requests.length, 4);
});

test("a running thread can be read mid-stream, and cancelled", async (t) => {
  const { model } = await startModel(t, [say("So far", forever)]);
  const { command, events } = await serve(t);
  await command({ type: "set_model", model, keepKey: false });
  const { threadId } = await command({ type: "submit", query: "q" });
  await eventually(() => events.some(({ type }) => type === "text"));
  assert.deepEqual(await command({ type: "thread", threadId }), { events, running: true });
  assert.equal(await command({ type: "cancel", threadId }), true);
  await eventually(() => events.at(-1).error?.code === "CANCELLED");
});

test("a pasted key is never shown or saved, and does not follow a new address", async (t) => {
  const [own, other] = [await startModel(t, () => say("ok")), await startModel(t, [])];
  const dataDir = newFolder();
  const { command } = await serve(t, dataDir);
  const set = (model, keepKey) => command({ type: "set_model", model, keepKey });
  assert.equal((await set({ ...own.model, apiKey: "made-up-secret" }, false)).model.apiKey, "[redacted]");
  assert.equal((await set(other.model, true)).code, "INVALID_OPTIONS");
  await set({ ...own.model, name: "renamed" }, true);
  await command({ type: "submit", query: "q" });
  const [{ model, headers }] = await eventually(() => own.requests.length > 0 && own.requests);
  assert.deepEqual([model, headers.authorization], ["renamed", "Bearer made-up-secret"]);
  assert.ok(!contentsOf(dataDir).includes("made-up-secret"));
});

test("it needs this run's token, its own host name and its own origin", async (t) => {
  const [{ url, authorization, request }, another] = [await serve(t), await serve(t)];
  const body = JSON.stringify({ type: "settings" });
  const cases = [
    [200, "/api/command", { body, authorization, origin: url.origin }],
    [401, "/api/command", { body }],
    [401, "/api/command", { body, authorization: another.authorization }],
    [401, "/api/events", {}],
    [401, "/metrics", {}],
    [401, "/", {}],
    [403, "/api/command", { body, authorization, origin: another.url.origin }],
    [403, "/api/command", { body, authorization, origin: "null" }],
    [403, "/api/command", { body, authorization, host: `rebound.example:${url.port}` }],
    [400, "/api/command", { body: "{", authorization }],
  ];
  assert.equal(url.hostname, "127.0.0.1");
  for (const [status, path, options] of cases) {
    assert.equal((await request(path, options)).resume().statusCode, status, JSON.stringify([path, options]));
  }
});

test("over HTTP: started, already running, queued, 429, release, the waiter runs, and every slot comes back", async (t) => {
  const { model, asked, release } = await gatedModel(t);
  const { authorization, request, textOf, command, events } = await serve(
    t,
    folderWith({ model, queue: { normal: 1, depth: 1 } }),
  );
  const submit = (query, threadId) => ({ type: "submit", query, threadId });
  const of = (thread) => events.filter(({ threadId }) => threadId === thread);

  assert.deepEqual(await command(submit("first", "a")), { threadId: "a", admission: "started" });
  assert.deepEqual(await command(submit("first", "a")), { threadId: "a", admission: "already_running" });
  const waiter = await command(submit("second"));
  assert.equal(waiter.admission, "queued");
  assert.deepEqual(await command(submit("second")), { ...waiter, admission: "duplicate" });
  const { type, pool, position, etaSeconds } = await eventually(() => of(waiter.threadId)[0]);
  assert.deepEqual([type, pool, position, etaSeconds], ["queue_status", "normal", 1, 30]);
  assert.deepEqual(await command({ type: "thread", threadId: waiter.threadId }), {
    events: of(waiter.threadId),
    running: true,
  });

  const refused = await request("/api/command", { authorization, body: JSON.stringify(submit("third", "c")) });
  const { code, retryable, retryAfterMs } = JSON.parse(await textOf(refused));
  assert.deepEqual(
    [refused.statusCode, refused.headers["retry-after"], code, retryable, retryAfterMs],
    [429, "30", "QUEUE_FULL", true, 30_000],
  );
  const metrics = (await textOf(await request("/metrics", { authorization }))).split("\n");
  for (const line of [
    "errand_refusals_total 1",
    "errand_duplicates_total 1",
    'errand_pool_waiting{pool="normal"} 1',
    'errand_tier_changes_total{tier="lite"} 0',
  ]) {
    assert.ok(metrics.includes(line), `${line} in ${metrics}`);
  }

  await release("first");
  await release("second");
  await eventually(() => of(waiter.threadId).at(-1).result);
  assert.deepEqual(asked(), ["first", "second"]);
  const { pools, tasks } = await command({ type: "status" });
  assert.deepEqual(
    [pools, tasks],
    [{ normal: { active: 0, waiting: 0, capacity: 1 }, heavy: { active: 0, waiting: 0, capacity: 3 } }, []],
  );
});

test("saving a model keeps the budget and the queue that the file had", async (t) => {
  const dataDir = folderWith({ budget: { dayUsd: 7 }, queue: { depth: 1 } });
  await (await serve(t, dataDir)).command({
    type: "set_model",
    model: { provider: "ollama", name: "m" },
    keepKey: false,
  });
  const { budget, queue, model } = await (await serve(t, dataDir)).command({ type: "settings" });
  assert.deepEqual([budget, queue.depth, model.provider], [{ taskUsd: 0.5, dayUsd: 7 }, 1, "ollama"]);
});
