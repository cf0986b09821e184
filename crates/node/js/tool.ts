import { refusal } from "./error.js";
import type { ToolDefinition } from "./protocol.js";

export interface ToolContext {
  /** Aborts when the call times out or its task is cancelled. A result after that is dropped. */
  signal: AbortSignal;
  callId: string;
  threadId: string;
  user: string | undefined;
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

/** Never rejects. */
export async function runTool(tool: Tool<never>, args: unknown, context: ToolContext): Promise<[boolean, string]> {
  try {
    // The core has checked the arguments against the tool's schema.
    const value = await tool.execute(args as never, context);
    const text: string | undefined = typeof value === "string" ? value : JSON.stringify(value ?? null);
    return text === undefined ? [false, `The tool returned a ${typeof value}, not text or JSON.`] : [true, text];
  } catch (thrown) {
    return [false, describe(thrown)];
  }
}

export function describe(thrown: unknown): string {
  try {
    return thrown instanceof Error || typeof thrown !== "object" ? String(thrown) : JSON.stringify(thrown);
  } catch {
    return "Something was thrown that cannot be shown.";
  }
}
