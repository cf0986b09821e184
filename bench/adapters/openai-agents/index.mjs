import {
  Agent,
  tool as defineTool,
  OpenAIChatCompletionsModel,
  Runner,
  setTraceProcessors,
  setTracingDisabled,
} from "@openai/agents";
import OpenAI from "openai";
import { z } from "zod";

// Traces are exported to OpenAI by default.
setTracingDisabled(true);
setTraceProcessors([]);

export function createAgent({ baseURL, apiKey, model, tool, maxSteps }) {
  const runner = new Runner({ tracingDisabled: true });
  const agent = new Agent({
    name: "agent",
    model: new OpenAIChatCompletionsModel(new OpenAI({ baseURL, apiKey }), model),
    tools: [
      defineTool({
        name: tool.name,
        description: tool.description,
        parameters: z.object({ key: z.string() }),
        execute: (args, _context, details) => tool.execute(args, details?.signal),
      }),
    ],
  });
  return {
    async run(prompt, { onText, signal, conversation }) {
      const input = [...(conversation?.history ?? []), { role: "user", content: prompt }];
      const result = await runner.run(agent, input, { stream: true, maxTurns: maxSteps, signal });
      try {
        for await (const event of result) {
          if (event.data?.type === "output_text_delta") onText(event.data.delta);
        }
        await result.completed;
        if (result.cancelled) throw new Error("aborted");
        const calls = result.newItems.filter((item) => item.type === "tool_call_item");
        return { text: result.finalOutput, toolCalls: calls.length };
      } finally {
        if (conversation) conversation.history = result.history;
      }
    },
  };
}
