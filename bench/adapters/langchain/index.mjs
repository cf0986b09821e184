// Leave ChatOpenAI's `streaming` option unset: that path downloads a tokenizer to estimate usage.
// The "messages" stream mode makes the model stream anyway.
import { ChatOpenAI } from "@langchain/openai";
import { createAgent as createLangChainAgent, tool as defineTool } from "langchain";
import { z } from "zod";

export function createAgent({ baseURL, apiKey, model, tool, maxSteps }) {
  const agent = createLangChainAgent({
    model: new ChatOpenAI({ model, apiKey, configuration: { baseURL } }),
    tools: [
      defineTool((args, config) => tool.execute(args, config.signal), {
        name: tool.name,
        description: tool.description,
        schema: z.object({ key: z.string() }),
      }),
    ],
  });
  const limit = maxSteps && { recursionLimit: 2 * maxSteps };
  return {
    async run(prompt, { onText, signal, conversation }) {
      let messages = [...(conversation?.history ?? []), { role: "user", content: prompt }];
      try {
        const stream = await agent.stream({ messages }, { streamMode: ["messages", "values"], signal, ...limit });
        for await (const [mode, data] of stream) {
          if (mode === "values") messages = data.messages;
          else if (data[0].type === "ai" && data[0].content) onText(data[0].content);
        }
        return {
          text: messages.at(-1).text,
          toolCalls: messages.flatMap((message) => message.tool_calls ?? []).length,
        };
      } finally {
        if (conversation) conversation.history = messages;
      }
    },
  };
}
