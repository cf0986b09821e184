import { tool } from "errand";
import { ask, open } from "./errand.mjs";
import { call, say, startModel } from "./model.mjs";

export const parameters = { type: "object", properties: { key: { type: "string" } }, required: ["key"] };

export const define = (name, execute, more) =>
  tool({ name, description: name, parameters, effect: "read", execute, ...more });

export const callOnce = ({ messages }) => (messages.at(-1).role === "user" ? call(["run", { key: "k" }]) : say("ok"));

/** Runs `body` as a tool, in a whole task, and gives what it returned. */
export async function inTool(t, body) {
  let outcome;
  const run = define("run", (_, context) => {
    outcome = body(context);
    return outcome.then(() => "done");
  });
  await ask(await open(t, { model: (await startModel(t, callOnce)).model, tools: [run] }), "q");
  return outcome;
}

export const resultsIn = ({ messages }) => messages.filter(({ role }) => role === "tool").map(({ content }) => content);

/** What every provider demands of a history: each call is answered once, in order, before anything else is said. */
export function isWellFormed({ messages }) {
  const [open, seen] = [[], new Set()];
  for (const { role, tool_calls = [], tool_call_id } of messages) {
    if (role === "tool" ? open.shift() !== tool_call_id : open.length > 0) return false;
    for (const { id } of tool_calls) {
      if (seen.has(id)) return false;
      seen.add(id);
      open.push(id);
    }
  }
  return open.length === 0;
}
