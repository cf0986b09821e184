import { tool } from "errand";

export const parameters = { type: "object", properties: { key: { type: "string" } }, required: ["key"] };

export const define = (name, execute, more) =>
  tool({ name, description: name, parameters, effect: "read", execute, ...more });

export const resultsIn = ({ messages }) => messages.filter(({ role }) => role === "tool").map(({ content }) => content);

/** What every provider demands of a history: each call is answered once, in order, before anything else is said. */
export function isWellFormed({ messages }) {
  const [open, seen] = [[], new Set()];
  for (const { role, tool_calls = [], tool_call_id } of messages) {
    if (role === "tool" ? open.shift() !== tool_call_id : open.length > 0) return false;
    for (const { id } of tool_calls) {
      if (seen.has(id)) return false;
      seen.add(id);
      open.push(id);
    }
  }
  return open.length === 0;
}
