// Starts errand-infer by itself, as a test or a benchmark needs it.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { programPath } from "./setup.mjs";

/**
 * @param {string} model
 * @param {string} token
 * @param {string[]} args
 */
export async function startInfer(model, token, ...args) {
  const env = { ERRAND_INFER_TOKEN: token };
  const child = spawn(programPath("errand-infer"), [model, ...args], { env, stdio: ["ignore", "pipe", "ignore"] });
  for await (const line of createInterface(child.stdout)) {
    const { port, failed } = JSON.parse(line);
    if (failed) throw new Error(failed);
    if (port) return { child, url: `http://127.0.0.1:${port}/v1/chat/completions` };
  }
  throw new Error("errand-infer ended before it was ready");
}

/**
 * The chunks of a streamed reply, as they come.
 * @param {Response} response
 */
export async function* chunksOf({ body }) {
  let unfinished = "";
  for await (const text of body?.pipeThrough(new TextDecoderStream()) ?? []) {
    const lines = (unfinished + text).split("\n");
    unfinished = lines.pop() ?? "";
    yield* lines.filter((line) => line.startsWith("data: {")).map((line) => JSON.parse(line.slice("data: ".length)));
  }
}
