import type { Child } from "./child.js";
import { refusal } from "./error.js";
import type { Launch, ToolDefinition } from "./protocol.js";
import { jsonSchemaOf, type Schema } from "./schema.js";
import { describe } from "./thrown.js";

export interface ToolContext {
  /** Aborts when the call times out or its task is cancelled. A result after that is dropped. */
  signal: AbortSignal;
  callId: string;
  threadId: string;
  user: string | undefined;
  /** Starts a process or a terminal, which ends with the task. */
  spawn(launch: Launch): Promise<Child>;
}

export interface Tool<Args = Record<string, unknown>> extends Omit<ToolDefinition, "parameters"> {
  /** Zod or another Standard Schema, which then types the arguments, or a JSON Schema. */
  parameters: Schema<Args>;
  /** Returns text or any JSON value. A throw becomes an error that the model reads. */
  execute(args: Args, context: ToolContext): unknown;
}

/** Declares a tool. With a plain JSON Schema, give `Args` to type what it lets through. */
export function tool<Args = Record<string, unknown>>(definition: Tool<Args>): Tool<Args> {
  return definition;
}

/** What the core is told of a tool. It checks the rest. */
export function definitionOf({ execute, ...definition }: Tool<unknown>): ToolDefinition {
  if (typeof execute !== "function") {
    throw refusal("INVALID_OPTIONS", `The tool "${definition.name}" needs an execute function.`);
  }
  try {
    return { ...definition, parameters: jsonSchemaOf(definition.parameters) };
  } catch (thrown) {
    throw refusal("INVALID_OPTIONS", `The parameters of "${definition.name}" cannot be used: ${describe(thrown).text}`);
  }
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
