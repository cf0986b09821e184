// Times an import through the terminal, and searches through the addon, on generated catalogues.
//
//   npm run bench:catalog -- [--rows 100000,1000000] [--titles FILE]
//
// FILE has one real title a line, to use in place of generated ones.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { Errand } from "errand";
import { programPath } from "../scripts/lib/setup.mjs";
import { markdownTable, percentile } from "./harness.mjs";

const QUESTIONS = 400;
const { values: flags } = parseArgs({ options: { rows: { type: "string" }, titles: { type: "string" } } });
const realTitles = flags.titles && readFileSync(flags.titles, "utf8").trim().split("\n");

let seed = 1;
function random() {
  seed = (seed * 48271) % 2147483647;
  return seed / 2147483647;
}
const below = (count) => Math.floor(random() * count);
/** As with real words, the commonest is in about one draw of ten. */
const skewed = (list) => list[Math.floor(list.length ** random()) - 1];
const several = (count, make) => Array.from({ length: count }, make);
const word = () => several(2 + below(2), () => "bdfgklmnprtvz"[below(13)] + "aiou"[below(4)]).join("");
const hanWord = () => several(2, () => String.fromCodePoint(0x9000 + below(900))).join("");
const vocabulary = (make) => ({ brands: several(2000, make), kinds: several(600, make), words: several(20_000, make) });
const [english, chinese] = [word, hanWord].map(vocabulary);

function product() {
  if (realTitles)
    return { title: realTitles[below(realTitles.length)].replace(/["\t]/g, " "), brand: "", kind: "", about: "" };
  const { brands, kinds, words } = random() < 0.2 ? chinese : english;
  const [brand, kind] = [skewed(brands), skewed(kinds)];
  const size = random() < 0.5 ? `${50 * (1 + below(20))}g` : `${word().slice(0, 2)}-${1000 + below(9000)}`;
  const text = (count) => several(count, () => skewed(words)).join(" ");
  return { title: `${brand} ${text(1 + below(3))} ${kind} ${size}`, brand, kind, about: text(15) };
}

/** Writes the feed, and returns some of its titles. */
function generate(file, rows) {
  const [titles, lines] = [[], ["id\ttitle\tbrand\tproduct_type\tdescription\tprice\tavailability\tlink\tshipping"]];
  for (let row = 0; row < rows;) {
    const { title, brand, kind, about } = product();
    const price = 2 * 300 ** random();
    if (titles.length < QUESTIONS) titles.push(title);
    for (let sellers = 1 + below(4); sellers > 0 && row < rows; sellers--, row++) {
      const terms = [`${(price * (1 + random() / 5)).toFixed(2)} USD`, random() < 0.9 ? "in_stock" : "out_of_stock"];
      lines.push(
        [
          row,
          title,
          brand,
          kind,
          about,
          ...terms,
          `https://shop${below(50)}.example/p/${row}`,
          `US:::${below(8)} USD`,
        ].join("\t"),
      );
    }
    if (lines.length > 10_000 || row === rows) appendFileSync(file, `${lines.splice(0).join("\n")}\n`);
  }
  return titles;
}

async function timeImport(dataDir, file) {
  const start = performance.now();
  const child = spawn(programPath("errand"), ["catalog", "import", file, "--data-dir", dataDir], {
    stdio: ["ignore", "ignore", "inherit"],
  });
  let peakMB = Number.NaN;
  const watching = setInterval(async () => {
    const status = await readFile(`/proc/${child.pid}/status`, "utf8").catch(() => "");
    peakMB = Number(/VmHWM:\s*(\d+)/.exec(status)?.[1]) / 1024 || peakMB;
  }, 50);
  const [status] = await once(child, "exit");
  clearInterval(watching);
  if (status !== 0) throw new Error("the import failed");
  return { seconds: (performance.now() - start) / 1000, peakMB };
}

/** A common word, two words, a whole title, or a word with a budget; half of them by price. */
function questionAbout(title, index) {
  const words = title.split(" ").filter((part) => !/\d/.test(part));
  const subject = [words.at(-1), `${words[0]} ${words.at(-1)}`, title, `${words.at(-1)} under $${10 + below(90)}`][
    index % 4
  ];
  return `${index % 8 < 4 ? "cheapest " : ""}${subject}`;
}

async function timeSearches(dataDir, titles) {
  const errand = await Errand.open({ dataDir, shopping: true, market: { shipTo: "US-TX" } });
  const [searches, answers] = [[], []];
  for (const [index, title] of titles.entries()) {
    const start = performance.now();
    let tool;
    for await (const event of await errand.submit({ query: questionAbout(title, index) })) {
      if (event.type === "tool_call") tool = event.name;
      if (event.type === "tool_result" && tool === "item_search") searches.push(event.ms);
      if (event.type === "done" && event.error) throw new Error(event.error.message);
    }
    answers.push(performance.now() - start);
  }
  await errand.close();
  return { searches, answers };
}

const table = [];
for (const rows of (flags.rows ?? "100000,1000000").split(",").map(Number)) {
  const dataDir = mkdtempSync(join(tmpdir(), "errand-bench-"));
  try {
    const titles = generate(join(dataDir, "feed.tsv"), rows);
    const { seconds, peakMB } = await timeImport(dataDir, join(dataDir, "feed.tsv"));
    const { searches, answers } = await timeSearches(dataDir, titles);
    const times = [percentile(searches, 0.5), percentile(searches, 0.95), percentile(answers, 0.95)];
    table.push([rows, rows / seconds, peakMB, ...times].map((figure) => Math.round(figure).toLocaleString("en")));
  } finally {
    rmSync(dataDir, { recursive: true });
  }
}
const headings = [
  "Offers",
  "Import, rows/s",
  "Import, peak MB",
  "Search p50, ms",
  "Search p95, ms",
  "Whole answer p95, ms",
];
console.log(`${markdownTable(headings, table)}\n`);
