// A task's events as those of AG-UI 1.0.
import type { Event, Result } from "./protocol.js";

interface Common {
  timestamp: number;
  /** In a sub-task: the call that started it. */
  subagentRunId?: string;
}

type Body =
  | { type: "RUN_STARTED"; threadId: string; runId: string }
  | {
      type: "RUN_FINISHED";
      threadId: string;
      runId: string;
      result?: Result;
      outcome: { type: "success" | "cancelled" };
    }
  | { type: "RUN_ERROR"; message: string; code: string }
  | { type: "TEXT_MESSAGE_START"; messageId: string; role: "assistant" }
  | { type: "TEXT_MESSAGE_CONTENT"; messageId: string; delta: string }
  | { type: "TEXT_MESSAGE_END"; messageId: string }
  | { type: "TOOL_CALL_START"; toolCallId: string; toolCallName: string }
  | { type: "TOOL_CALL_ARGS"; toolCallId: string; delta: string }
  | { type: "TOOL_CALL_END"; toolCallId: string }
  | { type: "TOOL_CALL_RESULT"; messageId: string; toolCallId: string; content: string; role: "tool" }
  | { type: "SUBAGENT_STARTED"; subagentRunId: string; name: string; parentToolCallId: string }
  | { type: "SUBAGENT_FINISHED"; subagentRunId: string }
  | { type: "CUSTOM"; name: `errand.${Event["type"]}`; value: Event };

export type AgUiEvent = Common & Body;

/**
 * One task is one run. What AG-UI has no event for, such as a queue's position or an approval, is a `CUSTOM` event
 * named `errand.` and its type, with the event as its value.
 */
export async function* toAgUi(
  task: AsyncIterable<Event>,
  { runId }: { runId?: string } = {},
): AsyncGenerator<AgUiEvent, void> {
  let run: { threadId: string; runId: string } | undefined;
  let messageId: string | undefined;
  const subtasks = new Set<string>();
  for await (const event of task) {
    const { threadId, at: timestamp, parentCallId } = event;
    const id = `${threadId}:${event.seq}`;
    if (!run) {
      run = { threadId, runId: runId ?? id };
      yield { type: "RUN_STARTED", timestamp, ...run };
    }
    if (messageId && event.type !== "text") {
      yield { type: "TEXT_MESSAGE_END", timestamp, messageId };
      messageId = undefined;
    }
    if (parentCallId && !subtasks.has(parentCallId)) {
      subtasks.add(parentCallId);
      yield {
        type: "SUBAGENT_STARTED",
        timestamp,
        subagentRunId: parentCallId,
        name: "sub-tasks",
        parentToolCallId: parentCallId,
      };
    }
    for (const subagentRunId of subtasks) {
      if (event.type !== "done" && (event.type !== "tool_result" || event.callId !== subagentRunId)) continue;
      subtasks.delete(subagentRunId);
      yield { type: "SUBAGENT_FINISHED", timestamp, subagentRunId };
    }

    const common = { timestamp, ...(parentCallId && { subagentRunId: parentCallId }) };
    if (event.type === "text") {
      if (!messageId) yield { type: "TEXT_MESSAGE_START", ...common, messageId: id, role: "assistant" };
      messageId ??= id;
      yield { type: "TEXT_MESSAGE_CONTENT", ...common, messageId, delta: event.delta };
    } else if (event.type === "tool_call") {
      yield { type: "TOOL_CALL_START", ...common, toolCallId: event.callId, toolCallName: event.name };
      yield { type: "TOOL_CALL_ARGS", ...common, toolCallId: event.callId, delta: JSON.stringify(event.args) };
      yield { type: "TOOL_CALL_END", ...common, toolCallId: event.callId };
    } else if (event.type === "tool_result") {
      yield {
        type: "TOOL_CALL_RESULT",
        ...common,
        messageId: id,
        toolCallId: event.callId,
        content: event.preview,
        role: "tool",
      };
    } else if (event.type === "done" && event.error && event.error.code !== "CANCELLED") {
      yield { type: "RUN_ERROR", timestamp, message: event.error.message, code: event.error.code };
    } else if (event.type === "done") {
      yield {
        type: "RUN_FINISHED",
        timestamp,
        ...run,
        result: event.result,
        outcome: { type: event.result ? "success" : "cancelled" },
      };
    } else if (event.type !== "started") {
      yield { type: "CUSTOM", ...common, name: `errand.${event.type}`, value: event };
    }
  }
}
