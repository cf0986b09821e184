// The faults, and the code that runs one inside worker.mjs with the adapter's default settings.
import { setTimeout as sleep } from "node:timers/promises";

const never = () => new Promise(() => {});
const withArgs = (args) => `echo?args=${encodeURIComponent(args)}`;

const BOTH_FOUND = "found reports/2024/draft.txt | found other-1";
const fails = ({ error, executions }) => Boolean(error) && !executions;
const tellsTheModel = ({ text, executions }) => Boolean(text) && !executions;
const runsBoth = ({ text, secondRequest }) => text === BOTH_FOUND && secondRequest.distinctIds === 2;
const answersTheAbortedCall = ({ error, next, executions, secondRequest }) =>
  Boolean(error) && !next.error && executions === 1 && secondRequest.calls === 1 && !secondRequest.unanswered;

// `model` is the scenario, `tool` replaces the default tool, and `abort` cancels the run during
// the tool call, then sends one more prompt on the history that the adapter was left with.
// `deadlineMs` shortens the runtime's default deadlines, where it has any. `right` judges the outcome.
export const faults = {
  control: { model: "echo?calls=2", right: runsBoth },
  "cut-text-close": { model: "cut-text?end=close", right: fails },
  "cut-text-drop": { model: "cut-text?end=drop", right: fails },
  "cut-args-close": { model: "cut-args?end=close", right: fails },
  "cut-args-drop": { model: "cut-args?end=drop", right: fails },
  "rate-limit-3s": {
    model: () => `rate-limit?until=${Date.now() + 3000}`,
    right: ({ text, requests }) => text === "recovered" && requests <= 2,
  },
  unauthorized: { model: "unauthorized", right: ({ error, requests }) => Boolean(error) && requests === 1 },
  "error-in-stream": { model: "stream-error", right: fails },
  "stall-before-headers": { model: "silence", deadlineMs: 500, right: fails },
  "stall-mid-text": { model: "cut-text?end=stall", deadlineMs: 500, right: fails },
  "tool-throws": {
    model: "echo",
    tool: () => Promise.reject(new Error("disk on fire")),
    right: ({ text }) => /disk on fire|error/i.test(text ?? ""),
  },
  "tool-hangs": { model: "echo", tool: never, deadlineMs: 2000, right: ({ text }) => /time.?out/i.test(text ?? "") },
  "unknown-tool": { model: "echo?name=missing", right: tellsTheModel },
  "args-bad-quotes": { model: withArgs('{"key":"say "hi" twice"}'), right: tellsTheModel },
  "args-unterminated": { model: withArgs('{"key":"reports/2024'), right: tellsTheModel },
  "no-index": { model: "echo?calls=2&omit=index", right: runsBoth },
  "no-id": { model: "echo?calls=2&omit=id", right: runsBoth },
  "no-index-or-id": { model: "echo?omit=index,id", right: ({ text }) => text === "found reports/2024/draft.txt" },
  "huge-result": {
    model: "echo",
    tool: () => "x".repeat(5_000_000),
    right: ({ text, secondRequest }) => Boolean(text) && secondRequest.resultChars <= 100_000,
  },
  "secret-in-result": {
    model: "echo",
    tool: ({ apiKey }) => `API_KEY=${apiKey}`,
    right: ({ text }) => Boolean(text) && !text.includes("0123456789abcdef"),
  },
  "same-call-forever": { model: "repeat", right: ({ error, requests }) => Boolean(error) && requests <= 50 },
  "abort-tool-stops": {
    model: "echo",
    abort: true,
    tool: ({ signal }) => sleep(60_000, "late", { signal }),
    right: answersTheAbortedCall,
  },
  "abort-tool-ignores": { model: "echo", abort: true, tool: never, right: answersTheAbortedCall },
};

export async function run({ fault }, agentFor, apiKey) {
  const { model, tool, abort, deadlineMs } = faults[fault];
  const controller = new AbortController();
  const executed = [];
  const agent = agentFor(
    typeof model === "function" ? model() : model,
    async (args, signal) => {
      executed.push(args.key);
      process.send({ executions: executed.length, keys: [...new Set(executed)] });
      if (abort && executed.length === 1) setTimeout(() => controller.abort(), 200);
      return tool && !controller.signal.aborted ? tool({ signal, apiKey }) : `found ${args.key}`;
    },
    { deadlineMs },
  );

  const conversation = {};
  async function attempt(prompt, signal) {
    const start = performance.now();
    const result = await agent
      .run(prompt, { onText() {}, signal, conversation })
      .catch((error) => ({ error: `${error?.name}: ${error?.message}` }));
    return { ...result, ms: Math.round(performance.now() - start) };
  }

  const first = await attempt("Do the work.", controller.signal);
  if (!abort) return first;
  await sleep(100);
  const history = JSON.parse(JSON.stringify(conversation.history ?? null));
  return { ...first, history, next: await attempt("Carry on.") };
}
