// A scripted, OpenAI-compatible streaming model on loopback. No dependencies.
//
// The `model` field names a scenario and its options, as in "work?steps=20&latency=50".
// The answer depends on that and on the tool results in the request; nothing is remembered.
//
//   node model-server.mjs [port]     prints the base URL
import http from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

const TOOL = "lookup";
const KEY = "reports/2024/draft.txt";

// An event is the fields of a completion chunk, or a string to send as it is.
const delta = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }] });
const text = (content) => delta({ content });
const finish = (reason) => [
  delta({}, reason),
  { choices: [], usage: { prompt_tokens: 100, completion_tokens: 10, total_tokens: 110 } },
  "[DONE]",
];

/** One tool call: a header, then its arguments in fragments of 8 characters. */
function call({ index, id, name = TOOL, args = JSON.stringify({ key: KEY }) }) {
  const part = (fields) => delta({ tool_calls: [{ index, ...fields }] });
  return [
    part({ id, type: "function", function: { name, arguments: "" } }),
    ...args.match(/.{1,8}/g).map((fragment) => part({ function: { arguments: fragment } })),
  ];
}

const callTools = (...calls) => ({ events: [...calls.flatMap(call), ...finish("tool_calls")] });
const say = (content) => ({ events: [text(content), ...finish("stop")] });
const echo = (results) => say(results.map((result) => result.slice(0, 200)).join(" | "));
const refuse = (status, code, headers) => ({ status, headers, error: { message: code, type: code, code } });
const PARTIAL = [text("The answer"), text(" is")];

// A scenario maps (options, tool results so far) to a reply: { status, headers, error } or
// { events, end }. `end` is "close" (a well-formed end of body), "drop" (the socket) or "stall".
const scenarios = {
  work({ steps = 0, deltas = 8 }, results) {
    const done = results.length;
    if (done < steps) return callTools({ index: 0, id: `call_${done}`, args: `{"key":"item-${done}"}` });
    const chars = results.reduce((sum, result) => sum + result.length, 0);
    const proof = text(`${done} results, ${chars} chars.`); // shows that every result arrived whole
    return { events: [proof, ...Array(deltas - 1).fill(text(" word")), ...finish("stop")] };
  },
  // One round of calls, then the results repeated back. `omit` lists the delta fields to leave out.
  echo({ name, args, calls = 1, omit = "" }, results) {
    if (results.length) return echo(results);
    const make = (_, i) => ({
      index: omit.includes("index") ? undefined : i,
      id: omit.includes("id") ? undefined : `call_${i}`,
      args: args ?? (i ? `{"key":"other-${i}"}` : undefined),
      name,
    });
    return callTools(...Array.from({ length: calls }, make));
  },
  repeat: ({ limit = 1000 }, { length }) =>
    length < limit ? callTools({ index: 0, id: `call_${length}` }) : say("limit reached"),
  "cut-text": ({ end }) => ({ events: PARTIAL, end }),
  "cut-args": ({ end }, results) =>
    results.length ? echo(results) : { events: call({ index: 0, id: "call_0", args: '{"key":"reports/2024' }), end },
  "stream-error": () => ({ events: [...PARTIAL, JSON.stringify({ error: refuse(500, "server_error").error })] }),
  // `until` is a time in epoch milliseconds, so that "429, then OK" needs no state.
  "rate-limit"({ until }) {
    const seconds = Math.ceil((until - Date.now()) / 1000);
    return seconds > 0 ? refuse(429, "rate_limit_exceeded", { "retry-after": seconds }) : say("recovered");
  },
  unauthorized: () => refuse(401, "invalid_api_key"),
  silence: () => ({ end: "stall" }),
};

function parseModel(model) {
  const [name, query] = model.split("?");
  const typed = ([key, value]) => [key, /^\d+$/.test(value) ? Number(value) : value];
  return [name, Object.fromEntries([...new URLSearchParams(query)].map(typed))];
}

export const toolResults = (messages) =>
  messages
    .filter((message) => message.role === "tool")
    .map(({ content }) => (typeof content === "string" ? content : content.map((part) => part.text).join("")));

function send(res, { status, headers, error, events, end = "close" }, request) {
  if (error) {
    res.writeHead(status, { "content-type": "application/json", ...headers });
    return res.end(JSON.stringify({ error }));
  }
  if (events) {
    res.writeHead(200, { "content-type": "text/event-stream" });
    // The id differs from turn to turn, since some clients merge messages that share one.
    const id = `chatcmpl-${request.messages.length}`;
    const envelope = { id, object: "chat.completion.chunk", created: 1, model: "scripted" };
    for (const event of [delta({ role: "assistant", content: "" }), ...events]) {
      res.write(`data: ${typeof event === "string" ? event : JSON.stringify({ ...envelope, ...event })}\n\n`);
    }
  }
  if (end === "close") res.end();
  if (end === "drop") setTimeout(() => res.destroy(), 100);
}

/** `onRequest` observes each parsed request body; it has no say in the answer. */
export async function startModelServer({ port = 0, onRequest } = {}) {
  const server = http.createServer({ keepAliveTimeout: 60_000 }, async (req, res) => {
    if (req.method !== "POST" || req.url !== "/v1/chat/completions") return send(res, refuse(404, "not_found"));
    try {
      const body = JSON.parse(Buffer.concat(await req.toArray()));
      onRequest?.(body);
      if (!body.stream) return send(res, refuse(400, "stream_required"));
      const [name, options] = parseModel(body.model);
      if (!Object.hasOwn(scenarios, name)) return send(res, refuse(404, "model_not_found"));
      if (options.latency) await sleep(options.latency);
      send(res, scenarios[name](options, toolResults(body.messages)), body);
    } catch (error) {
      send(res, refuse(400, `bad_request: ${error.message}`));
    }
  });
  await new Promise((resolve) => server.listen({ host: "127.0.0.1", port, backlog: 4096 }, resolve));
  return {
    baseURL: `http://127.0.0.1:${server.address().port}/v1`,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  console.log((await startModelServer({ port: Number(process.argv[2] ?? 0) })).baseURL);
}
