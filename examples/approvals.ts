import { createInterface } from "node:readline/promises";
import { Errand } from "errand";
import { modelOr } from "./model.ts";

const errand = await Errand.open({
  dataDir: "./data",
  model: await modelOr([
    { calls: [{ name: "notes__list" }] },
    { calls: [{ name: "notes__add", args: { text: "Buy a kettle" } }] },
    "Done.",
  ]),
  // `add` is a write, so once the model has read outside text, it waits for a person.
  mcp: { notes: { command: process.execPath, args: [`${import.meta.dirname}/notes-server.ts`], reads: ["list"] } },
});

const task = await errand.submit({ query: "Read my notes, and add a kettle if there is none." });
for await (const event of task) {
  if (event.type === "tool_result") console.log(event.preview);
  if (event.type === "approval") {
    const terminal = createInterface(process.stdin, process.stdout);
    const answer = await terminal.question(`Run ${event.name} with ${JSON.stringify(event.args)}? [y/N] `);
    terminal.close();
    await task.respond(event.id, answer === "y");
  }
}
await errand.close();
