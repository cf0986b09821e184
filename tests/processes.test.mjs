// Processes and terminals that a tool starts through its context.
import assert from "node:assert/strict";
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { isatty } from "node:tty";
import { ask, newFolder, open, script } from "./support/errand.mjs";
import { callOnce, inTool } from "./support/in-tool.mjs";
import { call, eventually, forever, say, startModel } from "./support/model.mjs";
import { marked, newMark, stubborn } from "./support/processes.mjs";
import { define } from "./support/tools.mjs";

const terminal = { columns: 100, rows: 30 };
const sh = (source, more) => ({ command: "sh", args: ["-c", source], ...more });

const exitOf = (t, launch) => inTool(t, async ({ spawn }) => (await spawn(launch)).wait());

/** A host in a process of its own, whose one tool has this body. */
const host = (model, body) => `
  import { Errand } from "errand";
  const tools = [{ name: "run", description: "", parameters: {}, effect: "read", async execute(_, { spawn }) { ${body} } }];
  const errand = await Errand.open({ ...${JSON.stringify({ dataDir: newFolder(), model })}, tools });
  errand.on(({ type, preview }) => type === "tool_result" && console.log(preview));
  await errand.submit({ query: "q" });
`;

test("exit code, signal and timeout are told apart, and output so far is kept", async (t) => {
  const quiet = { timedOut: false, stdout: "", stderr: "", droppedBytes: 0 };
  assert.deepEqual(await exitOf(t, sh("echo out; echo err >&2; exit 3")), {
    ...quiet,
    code: 3,
    stdout: "out\n",
    stderr: "err\n",
  });
  assert.deepEqual(await exitOf(t, sh("kill -INT $$")), { ...quiet, signal: "SIGINT" });
  const slow = sh("echo partial; sleep 120 & wait", { timeoutMs: 1000 });
  assert.deepEqual(await exitOf(t, slow), { ...quiet, signal: "SIGTERM", timedOut: true, stdout: "partial\n" });
  assert.deepEqual(await exitOf(t, sh("kill -KILL $$", { terminal })), { ...quiet, signal: "SIGKILL" });
});

test("a child gets a short list of variables and what was declared, and its arguments as they are", async (t) => {
  process.env.ERRAND_TEST_SECRET = "made-up";
  for (const more of [{}, { terminal }]) {
    const { stdout } = await exitOf(t, { command: "env", env: { DECLARED: "yes" }, ...more });
    assert.ok(/^DECLARED=yes/m.test(stdout) && /^PATH=/m.test(stdout) && !stdout.includes("made-up"), stdout);
  }
  assert.equal((await exitOf(t, { command: "echo", args: ["$HOME; `id`"] })).stdout, "$HOME; `id`\n");
});

test("output is bounded", async (t) => {
  const { stdout, droppedBytes } = await exitOf(t, sh("head -c 30000000 /dev/zero; printf end"));
  assert.deepEqual([stdout.length, stdout.endsWith("end"), droppedBytes], [2 ** 20, true, 30_000_003 - 2 ** 20]);
});

test("a tool can talk to a process, and to a terminal", async (t) => {
  const talk = (launch, input) =>
    inTool(t, async ({ spawn }) => {
      const child = await spawn(launch);
      let heard = await child.read();
      child.write(input);
      for (let text = await child.read(); text !== undefined; text = await child.read()) heard += text;
      return heard;
    });
  assert.equal(await talk(sh("printf 'name? '; read name; echo hi $name"), "价\n"), "name? hi 价\n");
  assert.match(await talk(sh("printf '> '; read x; test -t 0 && stty size", { terminal }), "\n"), /30 100/);
  assert.equal((await exitOf(t, { command: "cat" })).code, 0, "waiting closes the input");
});

test("input that a terminal's child never read holds nothing open", async (t) => {
  const terminals = () => readdirSync("/dev/fd").filter((fd) => /^\d+$/.test(fd) && isatty(Number(fd))).length;
  const before = terminals();
  await inTool(t, async ({ spawn }) => {
    const child = await spawn({ command: "sleep", args: ["0.2"], terminal });
    child.write("some line\n".repeat(30_000));
    await child.wait();
  });
  await eventually(() => terminals() === before);
});

test("stopping escalates to KILL, waits for the whole tree, and is harmless twice", async (t) => {
  const mark = newMark();
  const [first, second, left] = await inTool(t, async ({ spawn }) => {
    const child = await spawn(stubborn(mark));
    await child.read();
    return [await child.stop(), await child.stop(), marked(mark)];
  });
  assert.deepEqual([first.signal, first.timedOut, second, left], ["SIGKILL", false, first, []]);
});

test("processes and terminals end with the task, even those that changed group or session", async (t) => {
  const mark = newMark();
  const detach = `require("child_process").spawn("sh", ["-c", "sleep 120; : ${mark}"], { detached: true }); console.log("ready")`;
  const launches = [
    stubborn(mark),
    sh(`set -m; sh -c 'sleep 120; : ${mark}' & echo ready; wait`, { terminal }),
    { command: process.execPath, args: ["-e", detach] },
  ];
  const alive = await inTool(t, async ({ spawn }) => {
    for (const launch of launches) await (await spawn(launch)).read();
    return marked(mark).length;
  });
  assert.deepEqual([alive >= 6, marked(mark)], [true, []]);
});

test("a call that times out takes its processes with it, while the task goes on", async (t) => {
  const mark = newMark();
  const gone = () => eventually(() => marked(mark).length === 0);
  const { model } = await startModel(t, [call(["run", { key: "k" }]), say(gone, "ok")]);
  const run = define("run", (_, { spawn }) => spawn(sh(`sleep 120; : ${mark}`)).then(forever), { timeoutMs: 500 });
  assert.equal((await ask(await open(t, { model, tools: [run] }), "q")).result.text, "ok");
});

test("the tree dies when the host is killed", async (t) => {
  const mark = newMark();
  const launches = JSON.stringify([stubborn(mark), { ...stubborn(mark), terminal }]);
  const body = `for (const launch of ${launches}) await (await spawn(launch)).read(); process.kill(process.pid, "SIGKILL");`;
  assert.equal((await script(host((await startModel(t, callOnce)).model, body))).status, "SIGKILL");
  assert.ok(marked(mark).length > 0, "they ignore TERM, so they are still there");
  await eventually(() => marked(mark).length === 0);
});

test("a program is also looked for on the login shell's PATH, and the error says where", async (t) => {
  const folder = join(newFolder(), "with space");
  mkdirSync(folder);
  writeFileSync(join(folder, "launcher"), "#!/bin/sh\necho found\n", { mode: 0o755 });
  writeFileSync(join(folder, "shell"), `#!/bin/sh\necho Welcome\nPATH="${folder}:$PATH" exec "$4"\n`, { mode: 0o755 });
  const body = `
    const { stdout } = await (await spawn({ command: "launcher" })).wait();
    return stdout + (await spawn({ command: "absent" }).catch((error) => error.code + error.message));`;
  const { model } = await startModel(t, callOnce);
  const { stdout } = await script(host(model, body), { PATH: "/usr/bin:/bin", SHELL: join(folder, "shell") });
  assert.match(stdout, /^found\nPROCESS_FAILED.*"absent".*with space:\/usr\/bin/);
});
