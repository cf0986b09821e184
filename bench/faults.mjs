// Puts each adapter through each fault and prints what the caller, the tool and the model saw.
// Exits 1 if any outcome is wrong.
//
//   node faults.mjs [--adapters pi,ai-sdk] [--faults tool-throws,no-id] [--json outcomes.json]
import { writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { faults } from "./fault-cases.mjs";
import { allAdapters, markdownTable, runWorker } from "./harness.mjs";
import { startModelServer, toolResults } from "./model-server.mjs";

const GIVE_UP_MS = 30_000;
const string = { type: "string" };
const { values: flags } = parseArgs({ options: { adapters: string, faults: string, json: string } });
const adapters = flags.adapters?.split(",") ?? allAdapters().filter((adapter) => adapter !== "floor");

async function observe(adapter, fault) {
  const requests = [];
  let messages = [];
  const server = await startModelServer({
    onRequest(body) {
      // The second request is the first that carries whatever the fault left in the history.
      if (requests.push(Math.round(performance.now())) === 2) messages = body.messages;
    },
  });
  const { status, report, stderr } = await runWorker({ adapter, fault, baseURL: server.baseURL }, GIVE_UP_MS);
  server.close();
  const callIds = messages.flatMap((message) => message.tool_calls ?? []).map((call) => call.id);
  const answered = new Set(messages.map((message) => message.role === "tool" && message.tool_call_id));
  const outcome = {
    adapter,
    fault,
    status,
    ...report,
    stderr,
    requests: requests.length,
    secondRequest: {
      afterMs: requests[1] - requests[0],
      calls: callIds.length,
      unanswered: callIds.filter((id) => !answered.has(id)).length,
      distinctIds: new Set(callIds.filter(Boolean)).size,
      resultChars: toolResults(messages).join("").length,
    },
  };
  return { ...outcome, right: status === "done" && faults[fault].right(outcome) };
}

const quote = (value) => JSON.stringify(String(value).slice(0, 140)).replaceAll("|", "\\|");
const ending = ({ error, text, ms }) => `${error ? `error ${quote(error)}` : `returned ${quote(text)}`} in ${ms} ms`;

function row({ fault, adapter, right, status, executions, keys, next, requests, secondRequest, ...result }) {
  const { calls, unanswered, distinctIds, resultChars } = secondRequest;
  return [
    fault,
    adapter,
    right ? "right" : "WRONG",
    status === "done" ? ending(result) + (next ? `; next turn ${ending(next)}` : "") : status,
    executions ? `${executions}× ${keys.map(quote).join(", ")}` : "",
    requests,
    calls ? `${calls} calls, ${distinctIds} ids, ${unanswered} unanswered, ${resultChars} chars` : "",
  ];
}

const names = flags.faults?.split(",") ?? Object.keys(faults);
const outcomes = [];
for (const adapter of adapters) outcomes.push(...(await Promise.all(names.map((fault) => observe(adapter, fault)))));

const header = ["fault", "adapter", "verdict", "caller saw", "tool ran", "requests", "second request"];
console.log(markdownTable(header, outcomes.map(row)));
for (const adapter of adapters) {
  const wrong = outcomes.filter((outcome) => outcome.adapter === adapter && !outcome.right).map(({ fault }) => fault);
  console.log(`${adapter}: ${names.length - wrong.length} of ${names.length} right ${wrong.join(" ")}`);
  if (wrong.length) process.exitCode = 1;
}
if (flags.json) writeFileSync(flags.json, JSON.stringify(outcomes, null, 1));
