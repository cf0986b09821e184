// Folds a thread's events into what the screen shows.
import type { ErrorInfo, Event, Result, Tier } from "./protocol";

type EventOf<Type> = Extract<Event, { type: Type }>;

export interface Call {
  call: EventOf<"tool_call">;
  result?: EventOf<"tool_result">;
}

/** What the runtime did between calls. */
export type Note = EventOf<"step" | "retry" | "reminder" | "compacted" | "tier_changed" | "guard">;

export interface Turn {
  seq: number;
  query: string;
  /** What has been streamed since the last tool call or retry. */
  text: string;
  log: (Call | Note)[];
  /** Its place, while it waits for a slot. */
  place?: EventOf<"queue_status">;
  /** How much of a local model has been loaded, from 0 to 1. */
  loaded?: number;
  /** The call that waits for the user. */
  approval?: EventOf<"approval">;
  question?: EventOf<"question">;
  tier: Tier;
  costUsd: number;
  result?: Result;
  error?: ErrorInfo;
}

/** Turns that the events do not touch keep their identity, so that they are not drawn again. */
export function withEvents(before: Turn[], events: Event[]): Turn[] {
  const turns = [...before];
  for (const event of events) {
    const last = turns.at(-1);
    const open = last && !last.result && !last.error ? last : undefined;
    // A question that waited began its turn when it joined the queue.
    const query = event.type === "queue_status" || (event.type === "started" && !open?.place) ? event.query : undefined;
    const turn: Turn | undefined =
      query === undefined ? open : { seq: event.seq, query, text: "", log: [], tier: "main", costUsd: 0 };
    if (turn) turns[turns.length - (turn === open ? 1 : 0)] = { ...turn, ...changeOf(turn, event) };
  }
  return turns;
}

function changeOf({ text, log, costUsd }: Turn, event: Event): Partial<Turn> {
  switch (event.type) {
    case "text":
      return { text: text + event.delta };
    case "retry":
      return { text: "", log: [...log, event] };
    case "queue_status":
      return { place: event };
    case "model_loading":
      return { loaded: event.progress };
    case "tier_changed":
      return { tier: event.tier, log: [...log, event] };
    case "step":
      return { costUsd: costUsd + event.costUsd, log: [...log, event] };
    case "approval":
      return { approval: event };
    case "question":
      return { question: event };
    case "guard":
    case "reminder":
    case "compacted":
      return { log: [...log, event] };
    case "tool_call":
      return { text: "", approval: undefined, question: undefined, log: [...log, { call: event }] };
    case "tool_result":
      return {
        log: log.map((it) => ("call" in it && it.call.callId === event.callId ? { ...it, result: event } : it)),
      };
    case "done":
      return { result: event.result, error: event.error };
    case "started":
      return { place: undefined };
  }
}
