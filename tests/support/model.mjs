// A model's server on loopback, which answers from a script and keeps what it was sent.
import http from "node:http";
import https from "node:https";
import { setTimeout as sleep } from "node:timers/promises";

const chunk = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }] });
const ending = (reason) => [
  chunk({}, reason),
  { choices: [], usage: { prompt_tokens: 100, completion_tokens: 10, total_tokens: 110 } },
  "[DONE]",
];

/** Text to stream. A function among the parts is awaited, which holds the stream there. */
export const say = (...parts) => [
  ...parts.map((part) => (typeof part === "string" ? chunk({ content: part }) : part)),
  ...ending("stop"),
];

/** Each call is [name, arguments]. Arguments that are a string go out as they are. */
export const call = (...calls) => [
  ...calls.flatMap(([name, args], index) => {
    const text = typeof args === "string" ? args : JSON.stringify(args);
    return [
      chunk({ tool_calls: [{ index, id: `call_${index}`, function: { name, arguments: text.slice(0, 5) } }] }),
      chunk({ tool_calls: [{ index, function: { arguments: text.slice(5) } }] }),
    ];
  }),
  ...ending("tool_calls"),
];

/** The same reply with another `usage`, or with none. */
export const using = (usage, reply) => reply.map((event) => (event.usage ? { ...event, usage } : event));

/** Closes the connection with no answer. */
export const hangUp = {};
export const raw = { chunk, ending };
export const forever = () => new Promise(() => {});

/** A model that searches for `query`, and recommends the first two products. */
export const shopper = (query, beforeSummary) => (request) => {
  const last = request.messages.at(-1);
  if (last.role !== "tool") return call(["item_search", { query }]);
  const ids = JSON.parse(last.content).products.map(({ id }) => id);
  return [...(beforeSummary ?? []), ...call(["shopping_summary", { ids: ids.slice(0, 2) }])];
};

/**
 * `script` is a list of replies, or a function from the request to one. A reply is a list of events, or
 * { status, body, headers }.
 */
export async function startModel(t, script, tls) {
  const requests = [];
  const server = (tls ? https : http).createServer(tls ?? {}, async (req, res) => {
    // A client may be cancelled or killed while it sends.
    const text = Buffer.concat(await req.toArray().catch(() => [])).toString();
    if (!req.complete) return;
    const request = { ...JSON.parse(text), text, headers: req.headers, url: req.url };
    requests.push(request);
    const reply = (Array.isArray(script) ? script[requests.length - 1] : script(request)) ?? { status: 400 };
    if (reply === hangUp) return res.destroy();
    if (!Array.isArray(reply)) return res.writeHead(reply.status, reply.headers).end(JSON.stringify(reply.body));
    res.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
    for (const event of reply) {
      if (typeof event === "function") await event(res);
      else
        res.write(
          `${event.type ? `event: ${event.type}\n` : ""}data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`,
        );
    }
    res.end();
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  t.after(() => server.close().closeAllConnections());
  return {
    requests,
    model: { baseUrl: `${tls ? "https" : "http"}://127.0.0.1:${server.address().port}/v1`, name: "scripted" },
  };
}

/** A model that holds each answer until `release` is called with its question. One that starts with "now" is not held. */
export async function gatedModel(t) {
  const gates = new Map();
  const question = ({ messages }) => messages.at(-1).content;
  const { model, requests } = await startModel(t, (request) =>
    question(request).startsWith("now")
      ? say("ok")
      : say(() => new Promise((open) => gates.set(question(request), open)), "ok"),
  );
  const release = async (query) => (await eventually(() => gates.get(query), `the model to be asked ${query}`))();
  return { model, release, asked: () => requests.map(question) };
}

/** Waits until `read` gives something, and returns it. */
export async function eventually(read, what = String(read)) {
  for (const deadline = Date.now() + 30_000; Date.now() < deadline; await sleep(20)) {
    const value = await read();
    if (value) return value;
  }
  throw new Error(`gave up waiting for ${what}`);
}
