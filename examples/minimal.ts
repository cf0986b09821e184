import { Errand, tool } from "errand";
import { z } from "zod";
import { modelOr } from "./model.ts";

const stock = tool({
  name: "stock",
  description: "How many of an item are in the warehouse.",
  parameters: z.object({ item: z.string() }),
  effect: "read",
  execute: ({ item }) => ({ item, count: 3 }),
});
const model = await modelOr([{ calls: [{ name: "stock", args: { item: "kettle" } }] }, "Yes, three.", '{"count":3}']);
const errand = await Errand.open({ dataDir: "./data", model, tools: [stock] });

const task = await errand.submit({ query: "Do we have any kettles?" });
for await (const event of task) if (event.type === "text") process.stdout.write(event.delta);

const typed = await errand.submit({
  threadId: task.threadId,
  query: "How many?",
  output: z.object({ count: z.number() }),
});
const { output } = await typed.result();
console.log(`\nAs a number: ${output?.count}`);
