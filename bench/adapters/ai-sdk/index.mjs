import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { tool as defineTool, isStepCount, ToolLoopAgent } from "ai";
import { z } from "zod";

export function createAgent({ baseURL, apiKey, model, tool, maxSteps }) {
  const agent = new ToolLoopAgent({
    model: createOpenAICompatible({ name: "loopback", baseURL, apiKey, includeUsage: true })(model),
    tools: {
      [tool.name]: defineTool({
        description: tool.description,
        inputSchema: z.object({ key: z.string() }),
        execute: (args, { abortSignal }) => tool.execute(args, abortSignal),
      }),
    },
    stopWhen: maxSteps && isStepCount(maxSteps),
    telemetry: { isEnabled: false },
  });
  return {
    async run(prompt, { onText, signal, conversation }) {
      const messages = [...(conversation?.history ?? []), { role: "user", content: prompt }];
      const result = await agent.stream({ messages, abortSignal: signal });
      try {
        // Failures arrive as stream parts, which `textStream` leaves out.
        for await (const part of result.stream) {
          if (part.type === "text-delta") onText(part.text);
          else if (part.type === "error") throw part.error;
          else if (part.type === "abort") throw new Error("aborted");
        }
        const steps = await result.steps;
        return { text: await result.text, toolCalls: steps.flatMap((step) => step.toolCalls).length };
      } finally {
        if (conversation) conversation.history = [...messages, ...(await result.responseMessages.catch(() => []))];
      }
    },
  };
}
