// Folds a thread's events into what the screen shows.
import type { ErrorInfo, Event, Result } from "./protocol";

type EventOf<Type> = Extract<Event, { type: Type }>;

export interface Call {
  call: EventOf<"tool_call">;
  result?: EventOf<"tool_result">;
}

/** What the runtime did between calls. */
export type Note = EventOf<"step" | "retry" | "reminder" | "compacted">;

export interface Turn {
  seq: number;
  query: string;
  /** What has been streamed since the last tool call or retry. */
  text: string;
  log: (Call | Note)[];
  result?: Result;
  error?: ErrorInfo;
}

/** Turns that the events do not touch keep their identity, so that they are not drawn again. */
export function withEvents(before: Turn[], events: Event[]): Turn[] {
  const turns = [...before];
  for (const event of events) {
    const last = turns.at(-1);
    if (event.type === "started") turns.push({ seq: event.seq, query: event.query, text: "", log: [] });
    else if (last && !last.result && !last.error) turns[turns.length - 1] = { ...last, ...changeOf(last, event) };
  }
  return turns;
}

function changeOf({ text, log }: Turn, event: Event): Partial<Turn> {
  switch (event.type) {
    case "text":
      return { text: text + event.delta };
    case "retry":
      return { text: "", log: [...log, event] };
    case "step":
    case "reminder":
    case "compacted":
      return { log: [...log, event] };
    case "tool_call":
      return { text: "", log: [...log, { call: event }] };
    case "tool_result":
      return {
        log: log.map((it) => ("call" in it && it.call.callId === event.callId ? { ...it, result: event } : it)),
      };
    case "done":
      return { result: event.result, error: event.error };
    case "started":
      return {};
  }
}
