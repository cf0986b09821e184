import assert from "node:assert/strict";
import { test } from "node:test";
import { ask, codeOf, follow, newFolder, open } from "./support/errand.mjs";
import { forever, gatedModel, say, startModel } from "./support/model.mjs";

async function start(t, queue, options) {
  const gated = await gatedModel(t);
  const errand = await open(t, { model: gated.model, queue, ...options });
  const submit = (query, more) => errand.submit({ query, ...more });
  const pool = async (name) => Object.values((await errand.status()).pools[name]).join("/");
  return { ...gated, errand, submit, pool };
}

const positions = async (task) => (await follow(task)).ofType("queue_status").map(({ position }) => position);

test("by default five run, eight wait in distinct places, and the rest are refused", async (t) => {
  const { submit, pool, errand } = await start(t);
  const outcomes = await Promise.allSettled(Array.from({ length: 15 }, (_, n) => submit(`q${n}`)));
  const said = outcomes.map(({ value, reason }) => value?.admission ?? `${reason.code} ${reason.retryAfterMs}`);
  assert.deepEqual(said, [
    ...Array(5).fill("started"),
    ...Array(8).fill("queued"),
    ...Array(2).fill("QUEUE_FULL 6000"),
  ]);
  const firsts = await Promise.all(
    outcomes.slice(5, 13).map(async ({ value }) => (await value[Symbol.asyncIterator]().next()).value),
  );
  assert.deepEqual(
    firsts.map(({ position, etaSeconds }) => [position, etaSeconds]),
    [1, 2, 3, 4, 5, 6, 7, 8].map((n) => [n, n * 6]),
  );
  assert.deepEqual([await pool("normal"), (await errand.status()).counters.refusals], ["5/8/5", 2]);
  await errand.close();
  for (const { value } of outcomes.slice(0, 13)) assert.equal(await codeOf(value.result()), "CANCELLED");
});

test("a freed slot goes to the head, every move is told, and a cancelled waiter never starts", async (t) => {
  const { submit, release, asked, pool, errand } = await start(t, { normal: 1, depth: 3 });
  const [, b, c, d] = [await submit("a"), await submit("b"), await submit("c", { threadId: "c" }), await submit("d")];
  c.cancel();
  const e = await submit("e");
  for (const query of "abde") await release(query);
  assert.deepEqual(await Promise.all([b, c, d, e].map(positions)), [[1], [2], [3, 2, 1], [3, 2, 1]]);
  assert.deepEqual([asked(), await pool("normal")], [["a", "b", "d", "e"], "0/0/1"]);

  const { events } = await follow(c);
  assert.deepEqual(
    events.map(({ type }) => type),
    ["queue_status", "done"],
  );
  assert.ok((await ask(errand, "now", { threadId: "c" })).events[0].seq > events.at(-1).seq);
});

test("a long thread is heavy, after a restart too, and its pool shrinks while three short tasks wait", async (t) => {
  const [dataDir, queue] = [newFolder(), { normal: 1, heavy: 2, heavyAfterTurns: 2 }];
  const earlier = await start(t, queue, { dataDir });
  for (const threadId of "xxyyzzw") await ask(earlier.errand, "now", { threadId });
  await earlier.errand.close();

  const { submit, release, asked, pool } = await start(t, queue, { dataDir });
  const heavy = await Promise.all([..."xyz"].map((threadId) => submit(threadId, { threadId })));
  assert.deepEqual([(await submit("w", { threadId: "w" })).admission, await pool("heavy")], ["started", "2/1/2"]);
  const waiting = await Promise.all([..."abc"].map((query) => submit(query)));
  assert.equal(await pool("heavy"), "2/1/1");
  await release("x");
  await heavy[0].result();
  assert.deepEqual([await pool("heavy"), asked().includes("z")], ["1/1/1", false]);
  waiting[1].cancel();
  assert.equal(await pool("heavy"), "2/0/2");
  await release("z");
  assert.equal((await follow(heavy[2])).events[0].pool, "heavy");
});

test("a different question replaces a thread's task, unless it is refused", async (t) => {
  const { submit, release, asked } = await start(t, { normal: 1, depth: 2 });
  const running = await submit("running", { threadId: "r" });
  const first = await submit("first", { threadId: "w" });
  assert.equal((await submit("first", { threadId: "w" })).admission, "already_running");
  const second = await submit("second", { threadId: "w" });
  assert.equal(await codeOf(first.result()), "CANCELLED");
  await submit("last");
  assert.equal(await codeOf(submit("refused", { threadId: "r" })), "QUEUE_FULL");
  await release("running");
  await release("second");
  assert.deepEqual([(await running.result()).text, (await second.result()).text], ["ok", "ok"]);
  assert.deepEqual(asked().slice(0, 2), ["running", "second"]);
});

test("one user's resubmit is a duplicate, and no one else's", async (t) => {
  const { submit, release, asked, errand } = await start(t, { normal: 9 });
  const original = await submit("q", { user: "u" });
  const controller = new AbortController();
  const [detached, kept] = [
    await submit("q", { user: "u", signal: controller.signal }),
    await submit("q", { user: "u" }),
  ];
  assert.deepEqual([kept.admission, kept.threadId], ["duplicate", original.threadId]);
  controller.abort();
  assert.equal(await codeOf(detached.result()), "CANCELLED");
  await release("q");
  assert.deepEqual((await follow(kept)).events, (await follow(original)).events);
  const late = await submit("q", { user: "u" });
  assert.deepEqual([late.admission, (await late.result()).text, asked()], ["duplicate", "ok", ["q"]]);
  assert.equal((await errand.status()).counters.duplicates, 3);

  for (const other of [{ user: "v" }, {}, {}, { user: "u", threadId: "own" }]) {
    assert.equal((await submit("q", other)).admission, "started");
  }
  await errand.deleteThread(original.threadId, { user: "u" });
  assert.equal((await submit("q", { user: "u" })).admission, "started");
});

test("a request that was refused, failed or was cancelled can be made again at once", async (t) => {
  const { model } = await startModel(t, [{ status: 400 }, say(forever), say(forever), say("ok")]);
  const errand = await open(t, { model, queue: { normal: 1, depth: 0 } });
  const submit = (query) => errand.submit({ query, user: "u" });
  assert.equal(await codeOf((await submit("q")).result()), "BAD_REQUEST");
  for (const query of ["q", "q"]) {
    const task = await submit(query);
    assert.deepEqual([task.admission, await codeOf(submit("other"))], ["started", "QUEUE_FULL"]);
    task.cancel();
    await codeOf(task.result());
  }
  assert.equal((await submit("other")).admission, "started");
});

test("seeded runs of submit, cancel and finish keep capacity and order, and leak no slot", async (t) => {
  for (let seed = 1; seed <= 8; seed++) {
    let state = seed * 7919;
    const random = (below) => {
      state = (state * 48271) % 2147483647;
      return state % below;
    };
    const { model } = await startModel(t, () => say(() => new Promise((go) => setTimeout(go, random(6))), "ok"));
    const errand = await open(t, { model, queue: { normal: 2, heavy: 2, depth: 4, heavyAfterTurns: 2 } });
    const [tasks, running] = [[], new Set()];
    let most = 0;
    errand.on(({ type, threadId }) => {
      if (type === "started") most = Math.max(most, running.add(threadId).size);
      if (type === "done") running.delete(threadId);
    });
    for (let step = 0; step < 120; step++) {
      const controller = new AbortController();
      const submitted = errand.submit({
        query: `q${random(3)}`,
        threadId: `t${random(14)}`,
        signal: controller.signal,
      });
      if (random(6) === 0) controller.abort();
      await submitted.then(
        (task) => tasks.push(task),
        ({ code }) => assert.equal(code, "QUEUE_FULL"),
      );
      if (random(5) === 0) tasks.at(-1 - random(6))?.cancel();
      const { pools, tasks: listed } = await errand.status();
      for (const [name, { active, waiting }] of Object.entries(pools)) {
        const places = listed.filter(({ pool, position }) => pool === name && position).map(({ position }) => position);
        assert.ok(active <= 2 && waiting <= 4, `seed ${seed}`);
        assert.deepEqual(
          places,
          Array.from({ length: waiting }, (_, n) => n + 1),
          `seed ${seed}`,
        );
      }
    }
    for (const { events, error, ofType } of await Promise.all(tasks.map(follow))) {
      assert.ok(!error || error.code === "CANCELLED", error?.message);
      assert.ok(events.every(({ seq }, n) => n === 0 || seq > events[n - 1].seq));
      assert.ok(
        ofType("queue_status").every(({ position }, n, all) => n === 0 || position === all[n - 1].position - 1),
      );
    }
    const { pools, tasks: left } = await errand.status();
    assert.deepEqual(
      [pools.normal.active + pools.heavy.active, pools.normal.waiting + pools.heavy.waiting, left],
      [0, 0, []],
    );
    assert.ok(most >= 2 && most <= 4, `seed ${seed}: ${most}`);
  }
});
