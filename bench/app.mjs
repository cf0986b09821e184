// Times the real window: its start, its idle memory, a timeline of 10,000 rows and a full folder.
// The argument is another build's path.
import { execFileSync, spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { programPath } from "../scripts/lib/setup.mjs";
import { ENTER, environmentFor, openWindow } from "../tests/desktop/window.mjs";
import { ask, newFolder, open } from "../tests/support/errand.mjs";
import { call, eventually, say, startModel } from "../tests/support/model.mjs";
import { newScope, percentile } from "./harness.mjs";

const application = process.argv[2] ?? programPath("errand-desktop");
const t = newScope();
const quantile = (values, share) => percentile(values, share).toFixed(0);

async function timed(work) {
  const started = performance.now();
  await work();
  return (performance.now() - started).toFixed(0);
}

async function timeStarts() {
  const [dataDir, times] = [newFolder(), []];
  const env = environmentFor(dataDir);
  for (let run = 0; run < 6; run++) {
    const app = await openWindow(t, dataDir, env, application);
    await app.waitFor(".examples button", /kettle/);
    times.push(performance.now() - app.launchedAt);
    await app.close();
  }
  console.log(`start, warm, with the driver's own time: median ${quantile(times.slice(1), 0.5)} ms`);
}

async function weighIdle(name, program) {
  const app = spawn(program, { env: environmentFor(newFolder()), stdio: "ignore" });
  await sleep(15_000);
  const children = execFileSync("pgrep", ["--parent", String(app.pid)], { encoding: "utf8" })
    .trim()
    .split("\n");
  const kibibytes = [app.pid, ...children].map((pid) =>
    Number(/Pss: +(\d+)/.exec(readFileSync(`/proc/${pid}/smaps_rollup`, "utf8"))[1]),
  );
  app.kill();
  console.log(
    `${name}, idle: ${(kibibytes.reduce((sum, size) => sum + size) / 1024).toFixed(0)} MiB, PSS of ${kibibytes.length} processes`,
  );
}

async function timeTimeline() {
  let step = 0;
  const { model, requests } = await startModel(t, () => {
    requests.length = 0;
    return ++step % 25 ? call(["look", { step }]) : say("Done.");
  });
  const look = {
    name: "look",
    description: "",
    parameters: {},
    effect: "read",
    execute: ({ step }) => `found ${step}`,
  };
  const dataDir = newFolder();
  const errand = await open(t, { dataDir, model: { ...model, contextTokens: 8000 }, tools: [look] });
  for (let turn = 0; turn < 200; turn++) await ask(errand, `question ${turn}`, { threadId: "long" });

  const app = await openWindow(t, dataDir, {}, application);
  await app.click('button[name="inspector"]');
  const timedUntil = (act, pattern) => timed(() => act().then(() => app.waitFor(".inspector > footer small", pattern)));
  const opening = await timedUntil(() => app.click(".sidebar li button"), /: 1\d,\d{3}/);
  console.log(`${(await app.texts(".inspector > footer small"))[0]}, opened in ${opening} ms`);
  // The conversation is plain markup, so it shows what any scrolling costs on this screen.
  for (const [pane, pixels] of [
    [".conversation", 8],
    [".rows", 60],
    [".rows", 1500],
  ]) {
    await app.evaluate(
      `const [rows, gaps] = [document.querySelector(arguments[1]), []];
      let last;
      window.gaps = undefined;
      const frame = (now) => {
        if (last) gaps.push(now - last);
        last = now;
        rows.scrollTop -= arguments[0];
        if (gaps.length < 200) requestAnimationFrame(frame);
        else window.gaps = gaps;
      };
      requestAnimationFrame(frame);`,
      pixels,
      pane,
    );
    await sleep(4000);
    const gaps = await eventually(() => app.evaluate("return window.gaps"));
    console.log(
      `scrolling ${pane} ${pixels} px a frame: median ${quantile(gaps, 0.5)} ms a frame, p95 ${quantile(gaps, 0.95)} ms`,
    );
  }
  console.log(
    `filtered in ${await timedUntil(() => app.type(".filters input", "found 4321"), /: \d\d?$/)} ms, with the typing`,
  );
}

async function timeFullFolder(turns) {
  const dataDir = newFolder();
  const errand = await open(t, { dataDir, shopping: true });
  for (let thread = 0; thread < turns * 10; thread++) await ask(errand, `kettle under ${thread + 30}`);
  for (let turn = 0; turn < turns; turn++) await ask(errand, `headphones under ${turn + 90}`, { threadId: "long" });
  await errand.close();

  const app = await openWindow(t, dataDir, {}, application);
  await app.waitFor(".sidebar li button", /headphones/);
  const listing = (performance.now() - app.launchedAt).toFixed(0);
  const until = (act, selector, pattern) => timed(() => act().then(() => app.waitFor(selector, pattern)));
  const opening = await until(
    () => app.click(".sidebar li button"),
    ".turn:last-of-type",
    new RegExp(`under ${turns + 89}`),
  );
  const asking = await until(() => app.type("textarea", `tent${ENTER}`), ".turn:last-of-type .cards", /Tent/);
  const search = () => app.type(".sidebar input", "kettle 1029");
  const searching = await until(search, ".sidebar li:last-child button", /^kettle under 1029$/);
  console.log(
    `${turns * 10} threads and one of ${turns} turns: start to the list ${listing} ms, opening it ${opening} ms, ` +
      `a question in it ${asking} ms, searching ${searching} ms, with the typing`,
  );
  await app.close();
}

try {
  await timeStarts();
  await weighIdle("the app", application);
  await weighIdle("an empty window", programPath("examples/empty"));
  await timeTimeline();
  for (const turns of [100, 1000]) await timeFullFolder(turns);
} finally {
  await t.end();
}
