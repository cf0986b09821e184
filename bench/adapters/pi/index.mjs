import { Agent } from "@earendil-works/pi-agent-core";
import { createModels, createProvider } from "@earendil-works/pi-ai";
import { openAICompletionsApi } from "@earendil-works/pi-ai/api/openai-completions.lazy";

// pi has no step limit, so `maxSteps` has nothing to raise.
export function createAgent({ baseURL, apiKey, model: id, tool }) {
  const model = {
    id,
    name: id,
    api: "openai-completions",
    provider: "loopback",
    baseUrl: baseURL,
    reasoning: false,
    input: ["text"],
    contextWindow: 1_000_000,
    maxTokens: 32_000,
    cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
  };
  const models = createModels();
  models.setProvider(
    createProvider({
      id: "loopback",
      baseUrl: baseURL,
      models: [model],
      api: openAICompletionsApi(),
      auth: { apiKey: { name: "loopback", resolve: async () => ({ auth: { apiKey } }) } },
    }),
  );
  const streamFn = models.streamSimple.bind(models);
  const tools = [
    {
      name: tool.name,
      label: tool.name,
      description: tool.description,
      parameters: { type: "object", properties: { key: { type: "string" } }, required: ["key"] },
      execute: async (_id, args, signal) => ({
        content: [{ type: "text", text: await tool.execute(args, signal) }],
        details: {},
      }),
    },
  ];
  return {
    async run(prompt, { onText, signal, conversation }) {
      // A pi Agent holds one conversation.
      const agent = new Agent({ initialState: { model, tools, messages: conversation?.history }, streamFn });
      agent.subscribe(({ assistantMessageEvent: event }) => {
        if (event?.type === "text_delta") onText(event.delta);
      });
      signal?.addEventListener("abort", () => agent.abort(), { once: true });
      await agent.prompt(prompt);
      const { messages, errorMessage } = agent.state;
      if (conversation) conversation.history = messages;
      // `prompt` resolves on failure too.
      if (errorMessage) throw new Error(errorMessage);
      return {
        text: messages
          .at(-1)
          .content.map((part) => part.text ?? "")
          .join(""),
        toolCalls: messages.filter((message) => message.role === "toolResult").length,
      };
    },
  };
}
