// The least a JavaScript agent loop can do: no validation, retries, limits or cancellation.

// Importing node:http as an ES module would also load undici, which nearly doubles the start-up time.
const http = process.getBuiltinModule("node:http");

const parameters = { type: "object", properties: { key: { type: "string" } }, required: ["key"] };

function complete(url, apiKey, body, onText) {
  return new Promise((resolve, reject) => {
    const message = { role: "assistant", content: "" };
    const headers = { "content-type": "application/json", authorization: `Bearer ${apiKey}` };
    const req = http.request(url, { method: "POST", headers }, (res) => {
      let pending = "";
      res
        .setEncoding("utf8")
        .on("error", reject)
        .on("end", () => resolve(message));
      res.on("data", (data) => {
        const events = (pending + data).split("\n\n");
        pending = events.pop();
        for (const event of events) {
          if (event === "data: [DONE]") continue;
          const delta = JSON.parse(event.slice("data: ".length)).choices[0]?.delta;
          if (delta?.content) {
            message.content += delta.content;
            onText(delta.content);
          }
          for (const { index, ...call } of delta?.tool_calls ?? []) {
            message.tool_calls ??= [];
            const calls = message.tool_calls;
            if (calls[index]) calls[index].function.arguments += call.function.arguments;
            else calls[index] = call;
          }
        }
      });
    });
    req.on("error", reject).end(JSON.stringify(body));
  });
}

export function createAgent({ baseURL, apiKey, model, tool }) {
  const url = `${baseURL}/chat/completions`;
  const tools = [{ type: "function", function: { name: tool.name, description: tool.description, parameters } }];
  return {
    async run(prompt, { onText }) {
      const messages = [{ role: "user", content: prompt }];
      const body = { model, messages, tools, stream: true, stream_options: { include_usage: true } };
      let toolCalls = 0;
      for (;;) {
        const message = await complete(url, apiKey, body, onText);
        if (!message.tool_calls) return { text: message.content, toolCalls };
        messages.push(message);
        for (const call of message.tool_calls) {
          toolCalls++;
          const content = await tool.execute(JSON.parse(call.function.arguments));
          messages.push({ role: "tool", tool_call_id: call.id, content });
        }
      }
    },
  };
}
