// The journal and every guard stay on, and the model has a price, so that each call goes through the ledger.
// Only the limits that a workload is built to exceed are raised.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { tool as defineTool, Errand } from "errand";

export function createAgent({ baseURL, apiKey, model, tool, maxSteps, deadlineMs }) {
  const dataDir = mkdtempSync(join(tmpdir(), "errand-bench-"));
  process.once("exit", () => rmSync(dataDir, { recursive: true, force: true }));
  const opening = Errand.open({
    dataDir,
    model: { baseUrl: baseURL, name: model, apiKey, contextTokens: 1_000_000, price: { input: 1, output: 4 } },
    budget: { taskUsd: 100, dayUsd: 1000 },
    queue: { normal: 500 },
    limits: { steps: maxSteps, toolMs: deadlineMs, modelIdleMs: deadlineMs },
    tools: [
      defineTool({
        name: tool.name,
        description: tool.description,
        effect: "read",
        parameters: { type: "object", properties: { key: { type: "string" } }, required: ["key"] },
        execute: (args, { signal }) => tool.execute(args, signal),
      }),
    ],
  });
  return {
    async run(query, { onText, signal, conversation = {} }) {
      const task = await (await opening).submit({ query, threadId: conversation.history, signal });
      conversation.history = task.threadId;
      let toolCalls = 0;
      for await (const event of task) {
        if (event.type === "text") onText(event.delta);
        else if (event.type === "tool_call") toolCalls++;
      }
      const { outcome, reason, text } = await task.result();
      if (outcome === "fallback") throw new Error(`fallback: ${reason}`);
      return { text, toolCalls };
    },
  };
}
