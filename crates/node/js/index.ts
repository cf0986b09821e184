import { Channel, type Hooks } from "./channel.js";
import { refusal } from "./error.js";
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
} from "./protocol.js";
import { EventLog, Task } from "./task.js";
import type { Tool } from "./tool.js";

export type { Child } from "./child.js";
export { ErrandError } from "./error.js";
export type {
  Admission,
  Api,
  Budget,
  Certainty,
  CostLine,
  CostSource,
  Counters,
  Effect,
  ErrorCode,
  ErrorInfo,
  Event,
  Exit,
  Guard,
  InferSettings,
  KeyRef,
  Launch,
  Limits,
  MarketSettings,
  McpOAuth,
  McpServer,
  ModelSettings,
  Money,
  Offer,
  OtherSeller,
  Pick,
  Pool,
  PoolStatus,
  Preference,
  PreferenceKind,
  Price,
  Profile,
  Queue,
  Rating,
  Result,
  Settings,
  SourceKind,
  SourceSettings,
  StatedPreference,
  Status,
  Stock,
  TaskStatus,
  Tier,
  ToolCall,
  TotalIs,
  UnitPrice,
  Usage,
} from "./protocol.js";
export type { Task } from "./task.js";
export { type Tool, type ToolContext, tool } from "./tool.js";

/** An option left undefined takes its default. An unknown one is refused. */
export interface Options extends Omit<Settings, "shopping" | "limits" | "budget" | "queue">, Hooks {
  /** Adds the shopping toolkit. Off by default. */
  shopping?: boolean;
  limits?: Partial<Limits>;
  budget?: Partial<Budget>;
  queue?: Partial<Queue>;
  tools?: Tool<never>[];
}

export interface SubmitOptions extends Request {
  /** Cancels the task. For a `duplicate`, it only stops following the original. */
  signal?: AbortSignal;
}

/** An agent, with its journal. While no task runs, it does not keep the process alive. */
export class Errand {
  readonly #channel: Channel;
  #closing: Promise<void> | undefined;

  private constructor(channel: Channel) {
    this.#channel = channel;
  }

  static async open({ tools = [], beforeTool, onSignIn, ...settings }: Options): Promise<Errand> {
    const channel = new Channel(settings, tools, { beforeTool, onSignIn });
    await channel.opened;
    return new Errand(channel);
  }

  /** Resolves once the task has started or joined a queue, and rejects with `QUEUE_FULL` if there is no room. */
  async submit({ signal, ...request }: SubmitOptions): Promise<Task> {
    if (signal?.aborted) throw refusal("CANCELLED", "The signal was aborted before the task was submitted.");
    const log = new EventLog();
    const abort = (): void => this.#channel.cancel(id, "abort");
    let hasAsked = false;
    // Only a task that asks needs to know. A loop that is about to start, or to start again, gets its turn first.
    const reportReaders = (): void => {
      if (hasAsked)
        setImmediate(() => this.#channel.tell({ attend: [id, log.readers + this.#channel.listeners.size > 0] }));
    };
    const { id, reply } = this.#channel.send<Submitted>({ submit: request }, (event) => {
      log.push(event);
      if (event.type === "approval" || event.type === "question") {
        hasAsked = true;
        reportReaders();
      }
      if (event.type === "done") signal?.removeEventListener("abort", abort);
    });
    signal?.addEventListener("abort", abort);
    try {
      return new Task(await reply, log, {
        cancel: () => this.#channel.cancel(id, "cancel"),
        respond: (question, answer) =>
          this.#channel.send({ respond: { task: id, id: question, answer: answer ?? null } }).reply.then(() => {}),
        reportReaders,
      });
    } catch (error) {
      signal?.removeEventListener("abort", abort);
      throw error;
    }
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

  /** Removes a thread and its spill files. Rejects with `THREAD_BUSY` while it has a task. */
  async deleteThread(threadId: string, { user }: { user?: string } = {}): Promise<void> {
    await this.#channel.send({ delete_thread: { threadId, user } }).reply;
  }

  /** What the shopping toolkit remembers of a user, oldest first. */
  preferences({ user }: { user?: string } = {}): Promise<Preference[]> {
    return this.#channel.send<Preference[]>({ preferences: { user } }).reply;
  }

  /** Adds one, or replaces the country, the currency, or the size for the same kind of product. */
  setPreference(preference: StatedPreference, { user }: { user?: string } = {}): Promise<Preference> {
    return this.#channel.send<Preference>({ set_preference: { preference, user } }).reply;
  }

  async forgetPreference(id: number, { user }: { user?: string } = {}): Promise<void> {
    await this.#channel.send({ forget_preference: { id, user } }).reply;
  }

  /** The pools, each task that runs or waits, today's spending, and counters. */
  status(): Promise<Status> {
    return this.#channel.send<Status>("status").reply;
  }

  /** The settings in force, with secrets redacted. */
  settings(): Promise<Settings> {
    return this.#channel.send<Settings>("settings").reply;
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
}
