// Replies in the Responses and Messages formats, written from their contracts.

/** `items` are the response's output. */
export const response = (items, usage = { input_tokens: 100, output_tokens: 10 }) => [
  { type: "response.created", response: { status: "in_progress", output: [], usage: null, error: null } },
  ...items.flatMap((item) => [
    { type: "response.output_item.added", item: { type: item.type, id: item.id } },
    ...(item.type === "message" ? [{ type: "response.output_text.delta", delta: item.content[0].text }] : []),
    ...(item.arguments
      ? [{ type: "response.function_call_arguments.delta", item_id: item.id, delta: item.arguments }]
      : []),
    { type: "response.output_item.done", item },
  ]),
  { type: "response.completed", response: { status: "completed", output: items, usage, incomplete_details: null } },
];

const streamed = {
  text: ({ text }) => [{ text: "" }, { type: "text_delta", text }],
  tool_use: ({ input }) => [{ input: {} }, { type: "input_json_delta", partial_json: JSON.stringify(input) }],
  thinking: ({ thinking, signature }) => [
    { thinking: "", signature: "" },
    { type: "thinking_delta", thinking },
    { type: "signature_delta", signature },
  ],
  redacted_thinking: () => [{}],
};

/** `blocks` are the message's content. The last report repeats the first one's counts, as the real one may. */
export const message = (blocks, usage = { input_tokens: 100, output_tokens: 10 }) => [
  { type: "message_start", message: { role: "assistant", content: [], usage: { ...usage, output_tokens: 1 } } },
  { type: "ping" },
  ...blocks.flatMap((block, index) => {
    const [start, ...deltas] = streamed[block.type](block);
    return [
      { type: "content_block_start", index, content_block: { ...block, ...start } },
      ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
      { type: "content_block_stop", index },
    ];
  }),
  { type: "message_delta", delta: { stop_reason: blocks.at(-1).type === "tool_use" ? "tool_use" : "end_turn" }, usage },
  { type: "message_stop" },
];

/** A request's bytes up to the end of its last message. Only settings for the one call come after them. */
export function prefixOf(text) {
  const names = Object.keys(JSON.parse(text));
  const next = names[names.findIndex((name) => name === "messages" || name === "input") + 1];
  return text.slice(0, text.lastIndexOf(next ? `],"${next}":` : "]}"));
}

export const onlyGrows = (requests) =>
  requests.every(({ text }, n) => n === 0 || text.startsWith(prefixOf(requests[n - 1].text)));
