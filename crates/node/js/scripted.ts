// A model on loopback that answers from a script, so that a host's tests run the real agent offline.
import type { AddressInfo } from "node:net";
import type { ModelSettings } from "./protocol.js";
import { describe } from "./thrown.js";

/** Text to say, or tools to call, or an HTTP status to fail with. */
export type ScriptedReply = string | { text?: string; calls: { name: string; args?: unknown }[] } | { status: number };

/** What the model was sent, in the Chat Completions format. */
export interface ScriptedRequest {
  messages: { role: "system" | "user" | "assistant" | "tool"; content: string | null }[];
  tools?: { function: { name: string } }[];
}

export interface ScriptedModel extends AsyncDisposable {
  /** Give this as `model`. */
  readonly settings: ModelSettings;
  readonly requests: ScriptedRequest[];
  close(): Promise<void>;
}

export type Script = ScriptedReply[] | ((request: ScriptedRequest) => ScriptedReply | Promise<ScriptedReply>);

/** A list is played in order, and a call past its end fails the task. It does not keep the process alive. */
export async function scriptedModel(script: Script): Promise<ScriptedModel> {
  const requests: ScriptedRequest[] = [];
  const answer = async (body: string): Promise<[status: number, body: string]> => {
    const request: ScriptedRequest = JSON.parse(body);
    const number = requests.push(request);
    const reply = Array.isArray(script) ? script[number - 1] : await script(request);
    if (reply === undefined) throw new Error(`the script has no reply to request ${number}`);
    if (typeof reply === "string") return [200, streamOf(reply, [], number, body)];
    return "status" in reply ? [reply.status, "{}"] : [200, streamOf(reply.text ?? "", reply.calls, number, body)];
  };
  // Loaded only now, since it would slow every host's start.
  const [{ createServer }, { text }] = await Promise.all([import("node:http"), import("node:stream/consumers")]);
  const server = createServer(async (request, response) => {
    const failure = (thrown: unknown): [number, string] => [
      400,
      JSON.stringify({ error: { message: describe(thrown).text } }),
    ];
    const [status, body] = await text(request).then(answer).catch(failure);
    const type = status === 200 ? "text/event-stream" : "application/json";
    response.writeHead(status, { "content-type": type, connection: "close" }).end(body);
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve).unref());
  const close = async (): Promise<void> => server.close().closeAllConnections();
  const settings = { baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`, name: "scripted" };
  return { settings, requests, close, [Symbol.asyncDispose]: close };
}

/** Four characters count as a token, so that a `price` gives budgets something to work on. */
function streamOf(content: string, calls: { name: string; args?: unknown }[], number: number, sent: string): string {
  const toolCalls = calls.map(({ name, args = {} }, index) => ({
    index,
    id: `call_${number}_${index}`,
    function: { name, arguments: JSON.stringify(args) },
  }));
  const delta = { content, tool_calls: toolCalls };
  const [prompt_tokens, completion_tokens] = [sent, content + JSON.stringify(calls)].map((it) =>
    Math.ceil(it.length / 4),
  );
  const choices = [{ index: 0, delta, finish_reason: calls.length > 0 ? "tool_calls" : "stop" }];
  return `data: ${JSON.stringify({ choices, usage: { prompt_tokens, completion_tokens } })}\n\ndata: [DONE]\n\n`;
}
