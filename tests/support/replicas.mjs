// Replicas in processes of their own.
import { fork } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { startRedis } from "../../scripts/lib/redis.mjs";
import { codeOf, newFolder, open } from "./errand.mjs";
import { call, eventually, say, startModel } from "./model.mjs";

export async function redisFor(t, ...options) {
  const redis = await startRedis(...options);
  t.after(redis.close);
  return redis;
}

export async function startReplica(t, options, ledger = join(newFolder(), "ledger")) {
  const job = JSON.stringify({ options: { dataDir: newFolder(), ...options }, ledger });
  const child = fork(new URL("../fixtures/replica.mjs", import.meta.url), [job], { execArgv: [] });
  t.after(() => child.kill("SIGKILL"));
  const [waiting, ended] = [new Map(), new Map()];
  child.on("message", (it) => (it.ended ? ended.set(it.ended, it.code ?? "answered") : waiting.get(it.answered)?.(it)));
  child.on("exit", () => waiting.forEach((answer) => void answer({ code: "KILLED" })));
  await once(child, "message");
  const submit = (request) =>
    new Promise((resolve) => {
      waiting.set(request.threadId, resolve);
      child.send(request, (error) => error && resolve({ code: "KILLED" }));
    });
  return { child, ended, submit };
}

/**
 * 2,000 tasks through 3 replicas, from `clients` callers who each ask again when they are refused. With `faults`, a
 * replica is killed after a quarter of them, and Redis after half.
 */
export async function crowd(t, { faults, clients, workMs }) {
  const [TASKS, CAPACITY] = [2000, 5];
  const { model, requests } = await startModel(t, ({ messages }) =>
    messages.length > 2 ? say("ok") : call(["work", { ms: workMs }]),
  );
  const [redis, ledger] = [await redisFor(t), join(newFolder(), "ledger")];
  writeFileSync(ledger, "");
  const options = { model, fleet: { url: redis.url, leaseMs: 4000 }, queue: { normal: CAPACITY, depth: 8 } };
  const replicas = await Promise.all([1, 2, 3].map(() => startReplica(t, options, ledger)));
  const watcher = await open(t, options);

  const [admitted, inDoubt, refusals, times] = [[], [], new Set(), []];
  let [next, killed] = [0];
  const client = async () => {
    for (let task = next++; task < TASKS; task = next++) {
      if (faults && task === TASKS / 4) {
        const running = () => readFileSync(ledger, "utf8").trimEnd().split("\n").at(-1).split(" ");
        const pid = await eventually(() => running()[0] === "enter" && Number(running()[2]));
        [killed] = replicas.splice(
          replicas.findIndex(({ child }) => child.pid === pid),
          1,
        );
        killed.child.kill("SIGKILL");
        await once(killed.child, "exit");
        writeFileSync(ledger, `died - ${pid}\n`, { flag: "a" });
      }
      if (faults && task === TASKS / 2)
        await redis
          .kill()
          .then(() => sleep(300))
          .then(redis.start);
      const threadId = `t${task}`;
      for (let attempt = 0; ; attempt++) {
        const replica = replicas[(task + attempt) % replicas.length];
        const { code, ms } = await replica.submit({ query: threadId, threadId });
        if (ms !== undefined) times.push(ms);
        if (code === "KILLED") inDoubt.push(threadId);
        else if (code) refusals.add(code);
        else admitted.push(threadId);
        if (!code || code === "KILLED") break;
        await sleep(10);
      }
    }
  };
  await Promise.all(Array.from({ length: clients }, client));

  const endings = {};
  for (const threadId of [...admitted, ...inDoubt]) {
    const ending = await codeOf(watcher.follow(threadId).then((task) => task.result()));
    // One whose replica died before it could answer may never have been admitted.
    const name =
      ending === "no error"
        ? "answered"
        : ending === "INVALID_INPUT" && inDoubt.includes(threadId)
          ? "never admitted"
          : ending;
    endings[name] = (endings[name] ?? 0) + 1;
  }
  const [inside, entered] = [new Map(), []];
  let mostAtOnce = 0;
  for (const [what, threadId, pid] of readFileSync(ledger, "utf8")
    .trimEnd()
    .split("\n")
    .map((line) => line.split(" "))) {
    if (what === "enter") entered.push(threadId);
    if (what === "enter") mostAtOnce = Math.max(mostAtOnce, inside.set(threadId, pid).size);
    for (const [id, owner] of inside)
      if (what === "leave" ? id === threadId : what === "died" && owner === pid) inside.delete(id);
  }
  const firstCalls = requests
    .filter(({ messages }) => messages.length <= 2)
    .map(({ messages }) => messages.at(-1).content);
  const twice = (all) => all.length - new Set(all).size;
  const { pools } = await watcher.status();
  return {
    endings,
    mostAtOnce,
    ranTwice: twice(entered) + twice(firstCalls),
    refusals: [...refusals].sort(),
    left: pools.normal,
    times,
  };
}
