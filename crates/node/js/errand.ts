/// <reference lib="esnext.disposable" preserve="true" />
import { Channel, type CoreRequest, notify, threadName } from "./channel.js";
import { type ErrandError, refusal } from "./error.js";
import { EventLog } from "./events.js";
import type { Hooks } from "./hooks.js";
import { Keys } from "./keys.js";
import { shareVariables } from "./native.js";
import type {
  Budget,
  Event,
  Limits,
  Preference,
  Queue,
  Request,
  Settings,
  StatedPreference,
  Status,
  Submitted,
  ThreadSummary,
  ThreadView,
} from "./protocol.js";
import { jsonSchemaOf, type Schema } from "./schema.js";
import { type ResultWith, Task } from "./task.js";
import { TaskTrace, type Telemetry } from "./telemetry.js";
import { describe } from "./thrown.js";
import type { Tool } from "./tool.js";

/** An option left undefined takes its default. An unknown one is refused. */
export interface Options extends Omit<Settings, "shopping" | "limits" | "budget" | "queue">, Hooks {
  /** Adds the shopping toolkit. Off by default. */
  shopping?: boolean;
  limits?: Partial<Limits>;
  budget?: Partial<Budget>;
  queue?: Partial<Queue>;
  tools?: Tool<unknown>[];
  /** OpenTelemetry spans, through your own tracer. */
  telemetry?: Telemetry;
}

export interface SubmitOptions extends Omit<Request, "output"> {
  /** Cancels the task. For a `duplicate`, it only stops following the original. */
  signal?: AbortSignal;
}

export interface FollowOptions {
  user?: string;
  /** The `seq` of the last event that you had. Without it, you get the thread's latest task from its start. */
  after?: number;
  /** Stops following. The task goes on. */
  signal?: AbortSignal;
}

interface Following extends FollowOptions {
  output?: Schema<unknown>;
  /** Hears each event, once it is known what the request came to. */
  onAdmitted?(submitted: Submitted): ((event: Event) => void) | undefined;
}

/** An agent, with its journal. While no task runs, it does not keep the process alive. */
export class Errand implements AsyncDisposable {
  /** The credential store. */
  readonly keys: Keys;
  readonly #channel: Channel;
  readonly #newTrace: () => TaskTrace | undefined;
  #closing: Promise<void> | undefined;

  private constructor(channel: Channel, newTrace: () => TaskTrace | undefined) {
    this.keys = new Keys(channel);
    this.#channel = channel;
    this.#newTrace = newTrace;
  }

  static async open({ tools = [], beforeTool, onSignIn, telemetry, ...settings }: Options): Promise<Errand> {
    if (telemetry !== undefined && typeof telemetry?.tracer?.startActiveSpan !== "function") {
      throw refusal("INVALID_OPTIONS", "telemetry.tracer must be an OpenTelemetry tracer.");
    }
    shareVariables();
    const channel = new Channel(settings, tools, { beforeTool, onSignIn });
    await channel.opened;
    return new Errand(channel, () => telemetry && new TaskTrace(telemetry, settings.model));
  }

  /** With `output`, the answer must fit that schema, and is the result's `output`. */
  submit<Output = unknown>(options: SubmitOptions & { output: Schema<Output> }): Promise<Task<ResultWith<Output>>>;
  /** Resolves once the task has started or joined a queue, and rejects with `QUEUE_FULL` if there is no room. */
  submit(options: SubmitOptions): Promise<Task>;
  async submit({ signal, output, ...request }: SubmitOptions & { output?: Schema<unknown> }): Promise<Task<unknown>> {
    shareVariables();
    const submit: Request = request;
    try {
      submit.output = output && jsonSchemaOf(output);
    } catch (thrown) {
      throw refusal("INVALID_INPUT", `output cannot be used: ${describe(thrown).text}`);
    }
    const [trace, { traces }] = [this.#newTrace(), this.#channel];
    const onAdmitted: Following["onAdmitted"] = ({ threadId, admission }) => {
      if (!trace || admission === "duplicate" || admission === "already_running") return undefined;
      const name = threadName(threadId, request.user);
      traces.set(name, trace);
      return (event) => {
        if (event.type === "done" && traces.get(name) === trace) traces.delete(name);
        trace.note(event);
      };
    };
    return this.#attach({ submit }, { user: request.user, signal, output, onAdmitted: trace && onAdmitted });
  }

  /** Give the `output` that it was submitted with, to have its type, defaults and transforms. */
  follow<Output>(
    threadId: string,
    options: FollowOptions & { output: Schema<Output> },
  ): Promise<Task<ResultWith<Output>>>;
  /** A task that was submitted before, or elsewhere: to read its events again, or to answer or cancel it. */
  follow(threadId: string, options?: FollowOptions): Promise<Task>;
  follow(threadId: string, { user, after, signal, output }: Following = {}): Promise<Task<unknown>> {
    return this.#attach({ follow: { threadId, user, after } }, { user, after, signal, output });
  }

  async #attach<Answer>(
    request: CoreRequest,
    { user, after = 0, signal, output, onAdmitted }: Following,
  ): Promise<Task<Answer>> {
    if (signal?.aborted) throw refusal("CANCELLED", "The signal was aborted before the request was made.");
    const [channel, log] = [this.#channel, new EventLog()];
    const abort = (): void => channel.cancel(id, "abort");
    let hasAsked = false;
    // Only a task that asks needs to know. A loop that is about to start, or to start again, gets its turn first.
    const reportReaders = (): void => {
      if (hasAsked) setImmediate(() => channel.tell({ attend: [id, log.readers + channel.listeners.size > 0] }));
    };
    // Events may come before the reply.
    const early: Event[] = [];
    let hear: ((event: Event) => unknown) | undefined = onAdmitted && ((event) => early.push(event));
    const { id, reply } = channel.send<Submitted & { missed: [number, number] | null }>(request, (event) => {
      log.push(event);
      if (hear) void notify(hear, event);
      if (event.type === "approval" || event.type === "question") {
        hasAsked = true;
        reportReaders();
      }
      if (event.type === "done") signal?.removeEventListener("abort", abort);
    });
    signal?.addEventListener("abort", abort);
    const submitted = await reply.catch((error) => {
      signal?.removeEventListener("abort", abort);
      throw error;
    });
    // In a fleet, an abort may have overtaken the request.
    if (signal?.aborted) abort();
    if (submitted.missed) log.miss(submitted.missed);
    hear = onAdmitted?.(submitted);
    for (const event of early.splice(0)) if (hear) void notify(hear, event);
    const { threadId } = submitted;
    return new Task(submitted, log, {
      cancel: () => channel.cancel(id, "cancel"),
      respond: (question, answer) =>
        channel.send({ respond: { task: id, id: question, answer: answer ?? null } }).reply.then(() => {}),
      fetchAfter: (seq) =>
        channel
          .query<Event[]>({ events: { threadId, user, after: seq } })
          .catch(({ code, message, retryable }: ErrandError) => [
            { type: "done", seq, at: Date.now(), threadId, user, error: { code, message, retryable } },
          ]),
      reportReaders,
      isCrowded: channel.isCrowded,
      after,
      output,
    });
  }

  /** Hears every task's events, until the returned function is called. */
  on(listener: (event: Event) => void): () => void {
    const { listeners } = this.#channel;
    // Wrapped, so that adding one function twice gives two subscriptions.
    const subscription = (event: Event): void => listener(event);
    listeners.add(subscription);
    this.#channel.tell({ listen: true });
    return () => {
      listeners.delete(subscription);
      this.#channel.tell({ listen: listeners.size > 0 });
    };
  }

  /** A user's threads, newest first: 100 unless you give a `limit`, and only those that have all of `words`. */
  threads({ user, words, limit }: { user?: string; words?: string; limit?: number } = {}): Promise<ThreadSummary[]> {
    return this.#channel.query({ threads: { user, words, limit } });
  }

  /** All of a thread's events, with each reply's text in one piece. One that does not exist has none. */
  thread(threadId: string, { user }: { user?: string } = {}): Promise<ThreadView> {
    return this.#channel.query({ thread: { threadId, user } });
  }

  /** Removes a thread and its spill files. Rejects with `THREAD_BUSY` while it has a task. */
  async deleteThread(threadId: string, { user }: { user?: string } = {}): Promise<void> {
    await this.#channel.query({ delete_thread: { threadId, user } });
  }

  /** What the shopping toolkit remembers of a user, oldest first. */
  preferences({ user }: { user?: string } = {}): Promise<Preference[]> {
    return this.#channel.query({ preferences: { user } });
  }

  /** Adds one, or replaces the country, the currency, or the size for the same kind of product. */
  setPreference(preference: StatedPreference, { user }: { user?: string } = {}): Promise<Preference> {
    return this.#channel.query({ set_preference: { preference, user } });
  }

  async forgetPreference(id: number, { user }: { user?: string } = {}): Promise<void> {
    await this.#channel.query({ forget_preference: { id, user } });
  }

  /** The pools, each task that runs or waits, today's spending, and counters. */
  status(): Promise<Status> {
    return this.#channel.query("status");
  }

  /** The settings in force, with secrets redacted. */
  settings(): Promise<Settings> {
    return this.#channel.query("settings");
  }

  /**
   * Serves the inspector on loopback until `close`, and gives its address, with a token. It shows every user's threads,
   * and can read and cancel, nothing else. It does not keep the process alive.
   */
  inspect(): Promise<string> {
    return this.#channel.send<string>("inspect").reply;
  }

  /** Cancels every task, waits until each has recorded its end, and lets go of the data folder. */
  close(): Promise<void> {
    this.#closing ??= this.#channel.send("close").reply.then(() => {});
    return this.#closing;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}
