import type { Child } from "./child.js";
import { refusal } from "./error.js";
import type { Launch, ToolDefinition } from "./protocol.js";

export interface ToolContext {
  /** Aborts when the call times out or its task is cancelled. A result after that is dropped. */
  signal: AbortSignal;
  callId: string;
  threadId: string;
  user: string | undefined;
  /** Starts a process or a terminal, which ends with the task. */
  spawn(launch: Launch): Promise<Child>;
}

export interface Tool<Args = Record<string, unknown>> extends ToolDefinition {
  /** Returns text or any JSON value. A throw becomes an error that the model reads. */
  execute(args: Args, context: ToolContext): unknown;
}

/** Declares a tool. Give `Args` to type what its schema lets through. */
export function tool<Args = Record<string, unknown>>(definition: Tool<Args>): Tool<Args> {
  return definition;
}

/** What the core is told of a tool. It checks the rest. */
export function definitionOf({ execute, ...definition }: Tool<never>): ToolDefinition {
  if (typeof execute !== "function") {
    throw refusal("INVALID_OPTIONS", `The tool "${definition.name}" needs an execute function.`);
  }
  // Serialised, a validator's object would pass for a schema that accepts anything.
  if (definition.parameters?.["~standard"] !== undefined && definition.parameters.$schema === undefined) {
    throw refusal("INVALID_OPTIONS", `The tool "${definition.name}" needs a JSON Schema as its parameters.`);
  }
  return definition;
}

export function textOf(value: unknown): string {
  if (value instanceof Error) throw value;
  const text: string | undefined = typeof value === "string" ? value : JSON.stringify(value ?? null);
  // A Map or a Response would pass for an empty success.
  const kind = Object.prototype.toString.call(value);
  if (text === undefined || (text === "{}" && value !== text && kind !== "[object Object]")) {
    throw new TypeError(`The tool returned ${kind}, not text or JSON.`);
  }
  return text;
}
