// Folds a thread's events into what the screen shows.
import type { ErrorInfo, Event, Result, Tier } from "./protocol";

export type EventOf<Type> = Extract<Event, { type: Type }>;

export interface Turn {
  seq: number;
  query: string;
  /** What has been streamed since the last tool call or retry. */
  text: string;
  /** The call that is running, or the retry that is awaited. */
  doing?: EventOf<"tool_call" | "retry">;
  /** Its place, while it waits for a slot. */
  place?: EventOf<"queue_status">;
  /** How much of a local model has been loaded, from 0 to 1. */
  loaded?: number;
  /** The call that waits for the user. */
  approval?: EventOf<"approval">;
  question?: EventOf<"question">;
  tier: Tier;
  costUsd: number;
  isEstimate?: boolean;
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
      query === undefined ? open : { seq: event.seq, query, text: "", tier: "main", costUsd: 0 };
    if (turn) turns[turns.length - (turn === open ? 1 : 0)] = { ...turn, ...changeOf(turn, event) };
  }
  return turns;
}

function changeOf({ text, doing, costUsd, isEstimate }: Turn, event: Event): Partial<Turn> {
  switch (event.type) {
    case "text":
      return { text: text + event.delta };
    case "retry":
      return { text: "", doing: event };
    case "queue_status":
      return { place: event };
    case "model_loading":
      return { loaded: event.progress };
    case "tier_changed":
      return { tier: event.tier };
    case "step":
      return {
        costUsd: costUsd + event.costUsd,
        isEstimate: isEstimate || event.estimated || event.costSource === "default",
        doing: event.parentCallId ? doing : undefined,
      };
    case "approval":
      return { approval: event };
    case "question":
      return { question: event };
    case "guard":
    case "reminder":
    case "compacted":
      return {};
    case "tool_call":
      return { text: "", approval: undefined, question: undefined, doing: event };
    case "tool_result":
      return doing?.type === "tool_call" && doing.callId === event.callId ? { doing: undefined } : {};
    case "done":
      return { result: event.result, error: event.error };
    case "started":
      return { place: undefined };
  }
}
