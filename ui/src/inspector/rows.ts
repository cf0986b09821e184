// Folds a thread's events into the rows of its timeline.
import type { ErrorCode, Event, Guard } from "../protocol";
import type { EventOf } from "../turns";

export interface Row {
  event: Exclude<Event, EventOf<"tool_result" | "model_loading">>;
  /** Of a call. */
  result?: EventOf<"tool_result">;
  /** Since its question. */
  afterMs: number;
}

/** These guards have no event, since the call's error code says what they did. */
const GUARD_CODES: Partial<Record<ErrorCode, Guard>> = {
  INVALID_ARGUMENTS: "arguments",
  TOOL_TOO_COSTLY: "tier",
  TOOL_QUOTA_SPENT: "quota",
  CIRCUIT_OPEN: "breaker",
  TOOL_TIMEOUT: "deadline",
};

export function guardOf({ event, result }: Row): Guard | undefined {
  return event.type === "guard" ? event.layer : result?.code && GUARD_CODES[result.code];
}

export function isProblem({ event, result }: Row): boolean {
  return result?.isError || event.type === "retry" || (event.type === "done" && event.error !== undefined);
}

export const KINDS = {
  all: () => true,
  calls: ({ event }) => event.type === "tool_call",
  steps: ({ event }) => event.type === "step",
  guards: (row) => guardOf(row) !== undefined || ["reminder", "tier_changed", "approval"].includes(row.event.type),
  problems: isProblem,
} satisfies Record<string, (row: Row) => boolean>;

export function rowsOf(events: Event[]): Row[] {
  const [rows, calls]: [Row[], Map<string, Row>] = [[], new Map()];
  let askedAt = 0;
  for (const event of events) {
    const last = rows.at(-1);
    if ("query" in event) askedAt = event.at;
    if (event.type === "tool_result") {
      const call = calls.get(event.callId);
      if (call) call.result = event;
    } else if (event.type === "text" && last?.event.type === "text") {
      last.event = { ...last.event, delta: last.event.delta + event.delta };
    } else if (event.type !== "model_loading") {
      const row = { event, afterMs: event.at - askedAt };
      if (event.type === "tool_call") calls.set(event.callId, row);
      rows.push(row);
    }
  }
  return rows;
}

const texts = new WeakMap<Event, string>();

/** An event's values, without the names of its fields, which every row has. */
function textOf(event: Event | undefined): string {
  if (!event) return "";
  if (!texts.has(event)) {
    const { seq, at, threadId, ...rest } = event;
    texts.set(event, JSON.stringify(Object.values(rest)).toLowerCase());
  }
  return texts.get(event) ?? "";
}

export function hasWords({ event, result }: Row, words: string[]): boolean {
  return words.every((word) => textOf(event).includes(word) || textOf(result).includes(word));
}
