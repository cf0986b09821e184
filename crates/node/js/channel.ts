import { Child } from "./child.js";
import { ErrandError, refusal } from "./error.js";
import type { Hooks } from "./hooks.js";
import { type Core, type Intent, loadAddon } from "./native.js";
import type { ErrorInfo, Event, Exit, Launch, Request, StatedPreference } from "./protocol.js";
import { refine } from "./schema.js";
import type { TaskTrace } from "./telemetry.js";
import { describe } from "./thrown.js";
import { definitionOf, type Tool, textOf } from "./tool.js";

/** Mirrors `Request` in `src/session.rs`. */
export type CoreRequest =
  | { submit: Request }
  | { follow: Whose & { threadId: string; after: number | undefined } }
  | { cancel: [number, Intent] }
  | { attend: [number, boolean] }
  | { respond: { task: number; id: string; answer: unknown } }
  | { listen: boolean }
  | { spawn: { call: number; launch: Launch } }
  | { child: [number, ChildRequest] }
  | { query: Query }
  | "inspect"
  | "close";

interface Whose {
  user: string | undefined;
}

/** Mirrors `Query` in `src/queries.rs`. */
type Query =
  | { threads: Whose & { words: string | undefined; limit: number | undefined } }
  | { thread: Whose & { threadId: string } }
  | { events: Whose & { threadId: string; after: number } }
  | { delete_thread: Whose & { threadId: string } }
  | { preferences: Whose }
  | { set_preference: Whose & { preference: StatedPreference } }
  | { forget_preference: Whose & { id: number } }
  | { set_key: { name: string; key: string; service: string | undefined } }
  | { unset_key: { name: string } }
  | "keys"
  | "settings"
  | "status";

/** Mirrors `Request` in `src/children.rs`. */
export type ChildRequest = { write: string } | { read: number } | "end_input" | "stop";

/** Mirrors `Message` in `src/outbox.rs`. */
type Message =
  | { kind: "reply"; id: number; value: unknown }
  | { kind: "failure"; id: number; error: ErrorInfo }
  | { kind: "event"; id: number; event: Event }
  | { kind: "broadcast"; event: Event }
  | { kind: "exit"; id: number; exit: Exit }
  | Invoke
  | { kind: "abort"; call: number }
  | { kind: "hook"; call: number; name: keyof Hooks; argument: never };

interface Invoke {
  kind: "invoke";
  call: number;
  name: string;
  args: unknown;
  callId: string;
  threadId: string;
  user: string | null;
}

type Listener = (event: Event) => void;

const LONGEST_TIMER_MS = 2 ** 31 - 1;
const CROWD = 64;

/** Carries requests to the core, and routes what comes back. */
export class Channel {
  readonly opened: Promise<unknown>;
  readonly listeners = new Set<Listener>();
  /** By user and thread. */
  readonly traces = new Map<string, TaskTrace>();
  readonly isCrowded = (): boolean => this.#followers.size > CROWD;
  readonly #core: Core;
  readonly #tools: Map<string, Tool<unknown>>;
  readonly #hooks: Hooks;
  readonly #replies = new Map<number, { resolve(value: unknown): void; reject(error: Error): void }>();
  readonly #followers = new Map<number, Listener>();
  readonly #exits = new Map<number, (exit: Exit) => void>();
  readonly #running = new Map<number, AbortController>();
  #lastId = 0;
  /** The core's callback is weak, so this holds the process open while an answer is owed. */
  #keepAlive: NodeJS.Timeout | undefined;

  constructor(settings: object, tools: Tool<unknown>[], hooks: Hooks) {
    this.#hooks = hooks;
    const given = Object.entries(hooks).filter(([, hook]) => hook !== undefined);
    for (const [name, hook] of given) {
      if (typeof hook !== "function") throw refusal("INVALID_OPTIONS", `${name} must be a function.`);
    }
    this.#tools = new Map(tools.map((tool) => [tool.name, tool]));
    const { Core } = loadAddon();
    this.#core = new Core(
      toJson(settings),
      toJson(tools.map(definitionOf)),
      given.map(([name]) => name),
      (batch) => this.#receive(batch),
    );
    this.opened = this.#expect(0);
  }

  /** `follower` gets the events of the task that the request submits. */
  send<Reply>(request: CoreRequest, follower?: Listener): { id: number; reply: Promise<Reply> } {
    const id = ++this.#lastId;
    if (!this.#core.send(id, toJson(request))) {
      return { id, reply: Promise.reject(refusal("CLOSED", "Errand has been closed.")) };
    }
    if (follower) this.#followers.set(id, follower);
    return { id, reply: this.#expect(id) as Promise<Reply> };
  }

  async query<Reply>(query: Query): Promise<Reply> {
    return this.send<Reply>({ query }).reply;
  }

  /** For requests that have nothing left to do once Errand has closed. */
  tell(request: CoreRequest): void {
    this.#core.send(++this.#lastId, toJson(request));
  }

  cancel(id: number, intent: Intent): void {
    if (!this.#core.cancel(id, intent)) this.tell({ cancel: [id, intent] });
  }

  #expect(id: number): Promise<unknown> {
    this.#keepAlive ??= setInterval(() => {}, LONGEST_TIMER_MS);
    return new Promise((resolve, reject) => this.#replies.set(id, { resolve, reject }));
  }

  #receive(batch: string): void {
    for (const message of JSON.parse(batch) as Message[]) this.#route(message);
    if (this.#replies.size + this.#followers.size === 0) {
      clearInterval(this.#keepAlive);
      this.#keepAlive = undefined;
    }
  }

  #route(message: Message): void {
    switch (message.kind) {
      case "reply":
        take(this.#replies, message.id)?.resolve(message.value);
        break;
      case "failure":
        this.#followers.delete(message.id);
        this.#exits.delete(message.id);
        take(this.#replies, message.id)?.reject(new ErrandError(message.error));
        break;
      case "event":
        this.#followers.get(message.id)?.(message.event);
        if (message.event.type === "done") this.#followers.delete(message.id);
        break;
      case "broadcast":
        for (const listener of this.listeners) void notify(listener, message.event);
        break;
      case "exit":
        take(this.#exits, message.id)?.(message.exit);
        break;
      case "invoke":
        // The call's event came in the same batch. Whoever awaits it gets a turn first, and may still cancel.
        setImmediate(() => this.#invoke(message));
        break;
      case "hook":
        void this.#runHook(message.call, () => this.#hooks[message.name]?.(message.argument));
        break;
      case "abort":
        take(this.#running, message.call)?.abort();
        break;
    }
  }

  async #invoke({ call, name, args, callId, threadId, user }: Invoke): Promise<void> {
    if (!this.#core.begin(call)) return;
    const controller = new AbortController();
    this.#running.set(call, controller);
    const spawn = (launch: Launch): Promise<Child> => this.#spawn(call, launch);
    const context = { signal: controller.signal, callId, threadId, user: user ?? undefined, spawn };
    try {
      // The core calls only the tools that it was given, with arguments that fit their JSON Schemas.
      const tool = this.#tools.get(name) as Tool<unknown>;
      const refined = tool.parameters["~standard"] ? await refine(tool.parameters, args) : { value: args };
      if ("fault" in refined) {
        this.#core.refuseArguments(call, refined.fault);
      } else if (!controller.signal.aborted) {
        const execute = (): unknown => tool.execute(refined.value, context);
        const trace = this.traces.size > 0 ? this.traces.get(threadName(threadId, context.user)) : undefined;
        this.#core.resolve(call, textOf(await (trace ? trace.within(callId, execute) : execute())));
      }
    } catch (thrown) {
      const { text, isTransient } = describe(thrown);
      this.#core.reject(call, text, isTransient);
    }
    this.#running.delete(call);
  }

  async #runHook(call: number, hook: () => unknown): Promise<void> {
    try {
      this.#core.settleHook(call, (await hook()) !== false);
    } catch (thrown) {
      this.#core.settleHook(call, false, describe(thrown).text);
    }
  }

  async #spawn(call: number, launch: Launch): Promise<Child> {
    const { id, reply } = this.send<number>({ spawn: { call, launch } });
    const exit = new Promise<Exit>((resolve) => this.#exits.set(id, resolve));
    return new Child(this, id, await reply, exit, launch);
  }
}

export function threadName(threadId: string, user: string | undefined): string {
  return JSON.stringify([user, threadId]);
}

/** One listener's fault must not reach the other listeners or the task. */
export async function notify(listener: Listener, event: Event): Promise<void> {
  try {
    await listener(event);
  } catch (thrown) {
    process.emitWarning(`An event listener threw: ${describe(thrown).text}`, "ErrandWarning");
  }
}

/** Half an emoji, as `slice` leaves it, is not text that Rust can hold. `NaN` as `null` would read as left out. */
function toJson(value: unknown): string {
  return JSON.stringify(value, (_key, part) => {
    if (typeof part === "number" && !Number.isFinite(part)) return String(part);
    return typeof part === "string" ? part.toWellFormed() : part;
  });
}

function take<Value>(map: Map<number, Value>, key: number): Value | undefined {
  const value = map.get(key);
  map.delete(key);
  return value;
}
