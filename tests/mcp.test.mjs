import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { answer } from "./fixtures/mcp-server.mjs";
import { ask, contentsOf, newFolder, open } from "./support/errand.mjs";
import { call, eventually, say, startModel } from "./support/model.mjs";
import { marked, newMark } from "./support/processes.mjs";
import { resultsIn } from "./support/tools.mjs";

const fixture = fileURLToPath(new URL("./fixtures/mcp-server.mjs", import.meta.url));
const stdio = (era, more) => ({ command: process.execPath, args: [fixture, era], ...more });

async function overHttp(t, era) {
  const server = http.createServer(async (req, res) => {
    if (req.headers["x-token"] !== "made-up-token") return res.writeHead(401).end();
    if (req.method !== "POST") return res.writeHead(405).end();
    const message = JSON.parse(Buffer.concat(await req.toArray()));
    if (message.params?.arguments?.words === "refuse") return res.writeHead(400).end("No valid session");
    if (message.params?.arguments?.words === "hang up") return res.destroy();
    const reply = answer(era, message);
    res.writeHead(reply ? 200 : 202, { "content-type": "application/json" }).end(JSON.stringify(reply));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}/mcp`, headers: { "x-token": "made-up-token" } };
}

/** Makes each list of calls as one step, and gives what the model read. */
async function run(t, notes, steps, options) {
  const { model, requests } = await startModel(t, [...steps.map((calls) => call(...calls)), say("ok")]);
  const errand = await open(t, { model, mcp: { notes }, ...options });
  const { events } = await ask(errand, "q");
  return { errand, events, requests, results: resultsIn(requests.at(-1)) };
}

for (const era of ["legacy", "modern"]) {
  for (const [transport, settings] of Object.entries({ stdio: (_, era) => stdio(era), HTTP: overHttp })) {
    test(`a ${era} server over ${transport} becomes tools`, async (t) => {
      const calls = [
        ["notes__say_back", { words: "你好" }],
        ["notes__fail", {}],
        ["notes__picture", {}],
        ["notes__say_back", { words: 1 }],
      ];
      const { results, requests, errand } = await run(t, await settings(t, era), [calls]);
      assert.deepEqual(results.slice(0, 2), ["你好", "Error TOOL_FAILED: no such note"]);
      assert.match(results.slice(2).join(), /"image", which cannot be shown.*INVALID_ARGUMENTS/);
      assert.ok(!requests[0].text.includes("broken"), "a tool with a bad schema is left out");
      assert.ok(!JSON.stringify(await errand.settings()).includes("made-up-token"));
    });
  }
}

test("an old server that dies of the probe is started again without it", async (t) => {
  const fragile = { command: process.execPath, args: [fixture, "legacy", "fragile"] };
  assert.deepEqual((await run(t, fragile, [[["notes__say_back", { words: "hi" }]]])).results, ["hi"]);
});

test("its tools are writes, whatever it claims, unless the user says otherwise", async (t) => {
  const order = async (more) => {
    const { events } = await run(t, stdio("modern", more), [
      [
        ["notes__about", {}],
        ["notes__about", {}],
      ],
    ]);
    return events
      .filter(({ callId }) => callId)
      .map(({ type }) => type.slice(5))
      .join(" ");
  };
  assert.equal(await order(), "call result call result");
  assert.equal(await order({ reads: ["about"] }), "call call result result");
});

test("a server that dies is started again, its lost call is not repeated, and it sees no secret", async (t) => {
  process.env.ERRAND_TEST_SECRET = "made-up";
  const [HEARD, dataDir] = [join(newFolder(), "heard"), newFolder()];
  const steps = ["about", "die", "about"].map((name) => [[`notes__${name}`, {}]]);
  const { results } = await run(t, stdio("legacy", { env: { HEARD } }), steps, { dataDir });
  const [before, after] = [JSON.parse(results[0]), JSON.parse(results[2])];
  assert.match(results[1], /MCP_UNAVAILABLE.*may have had an effect.*code 9.*out of memory/);
  assert.deepEqual([before.pid === after.pid, after.env.ERRAND_TEST_SECRET], [false, undefined]);
  assert.equal(readFileSync(HEARD, "utf8").match(/"die"/g).length, 1);
  assert.match(contentsOf(join(dataDir, "logs")), /MCP server died/);
});

test("a server that keeps dying is restarted ever more slowly, until its breaker opens", async (t) => {
  const { events, results } = await run(
    t,
    stdio("modern"),
    ["die", "die", "die", "about"].map((name) => [[`notes__${name}`, {}]]),
  );
  const times = events.filter(({ type }) => type === "tool_result").map(({ at }) => at);
  assert.ok(times[2] - events[0].at >= 1000, "a wait has a floor, however quick the machine");
  assert.match(results[3], /CIRCUIT_OPEN: The MCP server "notes"/);
});

test("a server that stops answering opens its breaker", async (t) => {
  const hang = [["notes__hang", {}]];
  const { results } = await run(t, stdio("modern"), [hang, hang, hang, [["notes__about", {}]]], {
    limits: { toolMs: 200 },
  });
  assert.match(results[3], /CIRCUIT_OPEN: The MCP server/);
});

test("an HTTP refusal is no outage, and no error or setting shows a key in the address", async (t) => {
  const notes = await overHttp(t, "legacy");
  const steps = ["refuse", "refuse", "refuse", "hang up", "hi"].map((words) => [["notes__say_back", { words }]]);
  const { results, errand } = await run(t, { ...notes, url: `${notes.url}?key=made-up-secret` }, steps);
  assert.match(results.join("\n"), /^(Error TOOL_FAILED.*No valid session\n){3}Error MCP_UNAVAILABLE.*\nhi$/);
  assert.ok(!JSON.stringify([results, await errand.settings()]).includes("made-up-secret"));
});

test("a call that times out is cancelled at the server", async (t) => {
  const HEARD = join(newFolder(), "heard");
  const { results } = await run(t, stdio("legacy", { env: { HEARD } }), [[["notes__hang", {}]]], {
    limits: { toolMs: 300 },
  });
  assert.match(results[0], /TOOL_TIMEOUT/);
  await eventually(() => readFileSync(HEARD, "utf8").includes("notifications/cancelled"));
});

test("a server that cannot start fails open, and the others are not left running", async (t) => {
  const mark = newMark();
  const cases = [
    [{ command: "no-such-program" }, "MCP_UNAVAILABLE", /"bad" could not be started/],
    [
      { command: "sh", args: ["-c", "echo missing API key >&2; exit 2"] },
      "MCP_UNAVAILABLE",
      /code 2\. missing API key/,
    ],
    [{ ...(await overHttp(t, "modern")), headers: {} }, "MCP_UNAVAILABLE", /"bad"/],
    [{ command: "sh", url: "http://127.0.0.1" }, "INVALID_OPTIONS", /either command/],
    [stdio("modern", { reads: ["abuot"] }), "INVALID_OPTIONS", /abuot/],
  ];
  for (const [bad, code, message] of cases) {
    const mcp = { alive: { command: process.execPath, args: [fixture, "modern", mark] }, bad };
    await assert.rejects(open(t, { shopping: true, mcp }), { code, message });
    assert.deepEqual(marked(mark), []);
  }
});

test("close ends a wrapped server that ignores the end of its input and TERM", async (t) => {
  const mark = newMark();
  const wrapped = {
    command: "sh",
    args: ["-c", '"$0" "$@"; :', process.execPath, fixture, "legacy", "stubborn", mark],
  };
  const errand = await open(t, { shopping: true, mcp: { wrapped } });
  assert.equal(marked(mark).length, 2);
  await errand.close();
  assert.deepEqual(marked(mark), []);
});
