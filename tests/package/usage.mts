// Compiled against the installed package, and never run.
import { Errand, type EventOf, tool } from "errand";
import { z } from "zod";

const typed = tool({
  name: "typed",
  description: "",
  parameters: z.object({ count: z.number().default(1) }),
  effect: "read",
  execute({ count }) {
    // @ts-expect-error: it is a number
    count satisfies string;
    return count satisfies number;
  },
});
const plain = tool<{ id: string }>({
  name: "plain",
  description: "",
  parameters: { type: "object" },
  effect: "read",
  execute: ({ id }) => id.length,
});
const loose = tool({
  name: "loose",
  description: "",
  parameters: { type: "object" },
  effect: "read",
  execute: ({ id }) => id,
});

await using errand = await Errand.open({ dataDir: "data", tools: [typed, plain, loose], fleet: "redis://127.0.0.1" });
const task = await errand.submit({ query: "q", output: z.object({ name: z.string() }) });
const result = await task.result();
// @ts-expect-error: a fallback has none
result.output.name;
if (result.outcome === "answered") result.output.name satisfies string;

for await (const event of task) {
  if (event.type === "text") event satisfies EventOf<"text"> & { delta: string };
  // @ts-expect-error: only text has one
  event.delta;
}
