// POST /threads/ID asks the question in the body, GET streams the task's events, and DELETE cancels it.
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { Errand, ErrandError, type Task } from "errand";
import { modelOr } from "./model.ts";

const model = await modelOr(({ messages }) => `You said: ${messages.at(-1)?.content}`);
const errand = await Errand.open({ dataDir: "./data", model, fleet: process.env.FLEET });

async function* serverSentEvents(task: Task): AsyncGenerator<string> {
  for await (const event of task) yield `id: ${event.seq}\ndata: ${JSON.stringify(event)}\n\n`;
}

async function handle(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
  const threadId = /^\/threads\/([\w-]+)$/.exec(request.url ?? "")?.[1];
  if (!threadId) return response.writeHead(404).end();
  // A real service takes this from its own sign-in.
  const user = "demo";
  if (request.method === "POST") {
    const { admission } = await errand.submit({ query: await text(request), threadId, user });
    return response.writeHead(202).end(admission);
  }
  const hungUp = new AbortController();
  response.on("close", () => hungUp.abort());
  const after = Number(request.headers["last-event-id"] ?? 0);
  const task = await errand.follow(threadId, { user, after, signal: hungUp.signal });
  if (request.method !== "DELETE")
    return pipeline(serverSentEvents(task), response.writeHead(200, { "content-type": "text/event-stream" }));
  task.cancel();
  return response.writeHead(204).end();
}

const server = createServer((request, response) => {
  handle(request, response).catch((error: unknown) => {
    if (response.headersSent || !(error instanceof ErrandError)) return response.destroy();
    const retryAfter = error.retryable ? { "retry-after": String(Math.ceil((error.retryAfterMs ?? 1000) / 1000)) } : {};
    return response.writeHead(error.retryable ? 503 : 400, retryAfter).end(error.code);
  });
});
server.listen(Number(process.env.PORT ?? 0), "127.0.0.1", () =>
  console.log(`http://127.0.0.1:${Object(server.address()).port}`),
);
