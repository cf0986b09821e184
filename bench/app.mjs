// Times the real window: its start, its idle memory, and a timeline of 10,000 rows. The argument is another build's path.
import { execFileSync, spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { programPath } from "../scripts/lib/setup.mjs";
import { environmentFor, openWindow } from "../tests/desktop/window.mjs";
import { ask, newFolder, open } from "../tests/support/errand.mjs";
import { call, eventually, say, startModel } from "../tests/support/model.mjs";

const application = process.argv[2] ?? programPath("errand-desktop");
const cleanups = [];
const t = { after: (cleanup) => cleanups.push(cleanup) };
const quantile = (values, share) =>
  values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)].toFixed(0);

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
  const timed = async (act, pattern) => {
    const started = performance.now();
    await act();
    await app.waitFor(".inspector > footer small", pattern);
    return (performance.now() - started).toFixed(0);
  };
  const opening = await timed(() => app.click(".sidebar li button"), /: 1\d,\d{3}/);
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
    `filtered in ${await timed(() => app.type(".filters input", "found 4321"), /: \d\d?$/)} ms, with the typing`,
  );
}

try {
  await timeStarts();
  await weighIdle("the app", application);
  await weighIdle("an empty window", programPath("examples/empty"));
  await timeTimeline();
} finally {
  for (const cleanup of cleanups) await cleanup();
}
