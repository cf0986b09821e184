import { ask, open } from "./errand.mjs";
import { call, say, startModel } from "./model.mjs";
import { define } from "./tools.mjs";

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
