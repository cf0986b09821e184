// A small price list, and ways to shop in it.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { ask, cli, newFolder } from "./errand.mjs";

const GROCERIES = `id,title,brand,price,seller,category
a,Alder Rice 1kg,Alder,30 HKD,Larkmoor,Rice
b,Birchen Long Rice 5kg,Birchen,100 HKD,Larkmoor,Rice
c,Cedarly Jasmine Grain Rice 500g,Cedarly,20 HKD,Larkmoor,Rice
d,Alder Green Tea 100g,Alder,15 HKD,Larkmoor,Tea
e,Birchen Black Tea 200g,Birchen,45 HKD,Larkmoor,Tea
f,青禾 花生酱 200克,青禾,12 HKD,Larkmoor,花生酱
g,白鹭 花生酱 200克,白鹭,18 HKD,Larkmoor,花生酱
`;

/** A data folder with the list in it. */
export async function stocked(list = GROCERIES, dataDir = newFolder()) {
  const file = join(newFolder(), "list.csv");
  writeFileSync(file, list);
  assert.equal((await cli(dataDir, ["catalog", "import", file])).status, 0);
  return dataDir;
}

export const idsOf = ({ picks }) => picks.map(({ sourceId }) => sourceId).join("");

/** One thread, of a user who has said nothing before. */
export async function lastAnswer(errand, ...queries) {
  const options = { user: crypto.randomUUID(), threadId: "t" };
  let result;
  for (const query of queries) ({ result } = await ask(errand, query, options));
  return result;
}
