// A task's events as OpenTelemetry spans. The GenAI conventions still change, so all their names are in this file.
import { AsyncResource } from "node:async_hooks";
import type { Event, ModelSettings } from "./protocol.js";

type Attributes = Record<string, string | number | boolean | undefined>;

/** What we use of an OpenTelemetry span. */
export interface Span {
  setAttributes(attributes: Attributes): unknown;
  setStatus(status: { code: number }): unknown;
  addEvent(name: string, attributes: Attributes, time: Date): unknown;
  end(time: Date): void;
}

/** What we use of an OpenTelemetry tracer. */
export interface Tracer {
  startActiveSpan(
    name: string,
    options: { kind: number; startTime: Date; attributes: Attributes },
    run: (span: Span) => void,
  ): unknown;
}

export interface Telemetry {
  /** Such as `trace.getTracer("my-service")`. */
  tracer: Tracer;
  /** Adds questions, answers, arguments and the start of each result. Off by default. */
  content?: boolean;
}

const [INTERNAL, CLIENT, ERROR] = [0, 2, 2];
const MODEL_FAULT = /^(AUTH|QUOTA|RATE_LIMIT|BAD_|CONTEXT_OVERFLOW|SERVER|TIMEOUT|TRANSPORT|EMPTY_REPLY|REPLY_CUT)/;
const PROVIDERS: Record<string, string> = { gemini: "gcp.gemini" };

/** A span, and the context in which it is the active one. */
interface Scope {
  span: Span;
  context: AsyncResource;
}

/** One task's spans. Make it in the caller's context, which then is their parent. */
export class TaskTrace {
  readonly #telemetry: Telemetry;
  readonly #settings: ModelSettings | undefined;
  readonly #caller = new AsyncResource("Errand");
  readonly #calls = new Map<string, Scope>();
  #agent: Scope | undefined;
  #model: string | undefined;
  #quietSince: number | undefined;

  constructor(telemetry: Telemetry, settings: ModelSettings | undefined) {
    this.#telemetry = telemetry;
    this.#settings = settings;
    this.#model = settings?.name;
  }

  /** So that the spans which a tool starts are children of its own. */
  within<Value>(callId: string, work: () => Value): Value {
    return (this.#calls.get(callId)?.context ?? this.#caller).runInAsyncScope(work);
  }

  note(event: Event): void {
    const now = new Date(event.at);
    const provider = this.#settings && (this.#settings.provider ?? "openai");
    const asking = {
      "gen_ai.provider.name": PROVIDERS[provider ?? ""] ?? provider,
      "gen_ai.request.model": this.#model,
      "gen_ai.conversation.id": event.threadId,
    };
    this.#agent ??= this.#start(this.#caller, "invoke_agent", "errand", now, {
      ...asking,
      "gen_ai.agent.name": "errand",
    });
    const agent = this.#agent;
    const parent = this.#calls.get(event.parentCallId ?? "") ?? agent;
    // A call that fails has no event of its own, so it is taken to have begun at the one before.
    const since = new Date(this.#quietSince ?? event.at);
    const failCall = (code: string): void =>
      end(this.#start(parent.context, "chat", this.#model, since, asking), now, code);
    if (event.type !== "text") this.#quietSince = event.at + (event.type === "retry" ? event.waitMs : 0);
    switch (event.type) {
      case "started":
        this.#addContent(agent, "gen_ai.input.messages", [
          { role: "user", parts: [{ type: "text", content: event.query }] },
        ]);
        break;
      case "step": {
        const attributes = {
          ...asking,
          "gen_ai.usage.input_tokens": event.usage?.inputTokens,
          "gen_ai.usage.output_tokens": event.usage?.outputTokens,
          "gen_ai.usage.cache_read.input_tokens": event.usage?.cachedTokens,
          "gen_ai.usage.cache_creation.input_tokens": event.usage?.cacheWriteTokens,
          "gen_ai.usage.reasoning.output_tokens": event.usage?.reasoningTokens,
          "errand.cost_usd": event.costUsd,
        };
        end(this.#start(parent.context, "chat", this.#model, new Date(event.at - event.ms), attributes), now);
        break;
      }
      case "tool_call": {
        const attributes = { "gen_ai.tool.name": event.name, "gen_ai.tool.call.id": event.callId };
        const call = this.#start(parent.context, "execute_tool", event.name, now, attributes);
        this.#calls.set(event.callId, call);
        this.#addContent(call, "gen_ai.tool.call.arguments", event.args);
        break;
      }
      case "tool_result": {
        const call = this.#calls.get(event.callId);
        if (!call) break;
        this.#calls.delete(event.callId);
        this.#addContent(call, "gen_ai.tool.call.result", event.preview);
        end(call, now, event.code);
        break;
      }
      case "tier_changed":
        this.#model = this.#settings?.lite?.name ?? this.#model;
        agent.span.addEvent("errand.tier_changed", { "errand.tier": event.tier }, now);
        break;
      case "retry":
        failCall(event.code);
        break;
      case "guard":
        parent.span.addEvent("errand.guard", { "errand.guard": event.layer }, now);
        break;
      case "done":
        if (this.#model && event.error && MODEL_FAULT.test(event.error.code)) failCall(event.error.code);
        for (const call of this.#calls.values()) end(call, now, event.error?.code);
        if (event.result) {
          const { outcome, costUsd, text } = event.result;
          agent.span.setAttributes({ "errand.outcome": outcome, "errand.cost_usd": costUsd });
          this.#addContent(agent, "gen_ai.output.messages", [
            { role: "assistant", parts: [{ type: "text", content: text }], finish_reason: "stop" },
          ]);
        }
        end(agent, now, event.error?.code);
    }
  }

  #start(
    parent: AsyncResource,
    operation: string,
    subject: string | undefined,
    startTime: Date,
    more: Attributes,
  ): Scope {
    const options = {
      kind: operation === "chat" ? CLIENT : INTERNAL,
      startTime,
      attributes: { "gen_ai.operation.name": operation, ...more },
    };
    let scope: Scope | undefined;
    parent.runInAsyncScope(() =>
      this.#telemetry.tracer.startActiveSpan(`${operation} ${subject}`, options, (span) => {
        scope = { span, context: new AsyncResource("Errand") };
      }),
    );
    return scope as Scope;
  }

  #addContent({ span }: Scope, name: string, value: unknown): void {
    if (this.#telemetry.content)
      span.setAttributes({ [name]: typeof value === "string" ? value : JSON.stringify(value) });
  }
}

function end({ span }: Scope, time: Date, errorCode?: string): void {
  if (errorCode) {
    span.setAttributes({ "error.type": errorCode });
    span.setStatus({ code: ERROR });
  }
  span.end(time);
}
