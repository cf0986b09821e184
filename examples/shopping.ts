import { Errand } from "errand";

// With no model, rules read the question. With no source, it is the sample shop that is searched.
const errand = await Errand.open({ dataDir: "./data", shopping: true, market: { shipTo: "GB" } });
const { text, picks } = await (await errand.submit({ query: "cheapest kettle under $40" })).result();
console.log(text);
for (const { title, seller, total, totalIs } of picks)
  console.log(`${title} at ${seller}: ${total?.amount} ${total?.currency} (${totalIs})`);
