// Makes shopping tasks from the Price Watch file, with their answers worked out from the data alone.
import { createHash } from "node:crypto";

/**
 * @typedef {"en" | "zh-Hans" | "zh-Hant"} Language
 * @typedef {Record<Language, string>} Texts
 * @typedef {{
 *   code: string, brand: Texts, name: Texts, cat2Name: Texts, cat3Name: Texts,
 *   prices: { price: string }[], offers: unknown[],
 * }} Product
 * @typedef {Record<Language, Record<string, string[]>>} Wordings
 * @typedef {{ max?: number, notBrand?: string }} Limits
 * @typedef {(result: import("errand").Result) => boolean} Judge
 * @typedef {{ limits: Limits, isRight: Judge }} Answer
 * @typedef {(earlier: import("errand").Pick[]) => Answer} Key The answer, given the picks of the turn before the last.
 * @typedef {{ kind: string, language: Language, queries: string[], key: Key }} Task
 * @typedef {{
 *   product: Product, shelf: Product[], language: Language, lot: number,
 *   word: (wording: string, values?: Record<string, string | number>) => string,
 * }} Draw
 */

/** @type {Language[]} */
const LANGUAGES = ["en", "zh-Hans", "en", "zh-Hant"];
const SIZE = /^\D*? ([\d.]+) ?(kg|g|gm|ml|l)(?: x (\d+))?$/i;

/** @param {Product} product */
const lowest = ({ prices }) => Math.min(...prices.map(({ price }) => Number(price)));

/**
 * Only for a name whose one number is its size.
 * @param {Product} product
 */
function unitPrice(product) {
  const [, amount, unit = "", times = 1] = SIZE.exec(product.name.en.trim()) ?? [];
  const size = (Number(amount) * Number(times)) / (/^(kg|l)$/i.test(unit) ? 1 : 1000);
  return { per: /l$/i.test(unit) ? "l" : "kg", price: lowest(product) / size };
}

/**
 * Right is a first pick that has the least `cost` of those that fit, at its lowest price. If none fits, it is no
 * pick, and the nearest price where a budget is the cause.
 * @param {Product[]} shelf
 * @param {Limits} limits
 * @param {(product: Product) => number} cost
 * @returns {Answer}
 */
function best(shelf, limits, cost = lowest) {
  const fitting = shelf.filter((it) => lowest(it) <= (limits.max ?? Infinity) && it.brand.en !== limits.notBrand);
  const winners = fitting.filter((it) => cost(it) <= Math.min(...fitting.map(cost)) + 1e-9);
  const nearest = Math.min(...shelf.map(lowest)).toFixed(2);
  /** @type {Judge} */
  const isRight = ({ picks: [pick], text }) =>
    pick ? winners.some((it) => isAtLowest(it, pick)) : fitting.length === 0 && (!limits.max || text.includes(nearest));
  return { limits, isRight };
}

/**
 * Where the wording does not ask for the cheapest, any product that fits is right.
 * @param {Product[]} shelf
 * @param {Limits} limits
 */
const any = (shelf, limits) => best(shelf, limits, () => 0);

/**
 * @param {Product} product
 * @param {import("errand").Pick} pick
 */
const isAtLowest = (product, pick) => pick.sourceId === product.code && Number(pick.price?.amount) === lowest(product);

/** @param {Product} product */
const roomFor = (product) => Math.floor(lowest(product)) + 1;

/** @type {Record<string, (draw: Draw, all: Product[]) => { queries: string[], key: Key } | undefined>} */
const KINDS = {
  "named product": ({ product, language, word }) => ({
    queries: [word("named", { product: `${product.brand[language]} ${product.name[language]}` })],
    key: () => best([product], {}),
  }),
  "under a budget": ({ product, shelf, word }) => ({
    queries: [word("budget", { amount: roomFor(product) })],
    key: () => any(shelf, { max: roomFor(product) }),
  }),
  "excluded brand": ({ shelf, language, word }) => {
    const { brand } = shelf.reduce((a, b) => (lowest(b) < lowest(a) ? b : a));
    const queries = [word("exclude", { brand: brand[language] })];
    return brand[language].trim() ? { queries, key: () => any(shelf, { notBrand: brand.en }) } : undefined;
  },
  "best unit price": ({ shelf, word }) => {
    const units = shelf.map(unitPrice);
    if (!units.every(({ per, price }) => price > 0 && per === units[0]?.per)) return undefined;
    return { queries: [word("unit")], key: () => best(shelf, {}, (it) => unitPrice(it).price) };
  },
  "follow-up": ({ product, shelf, lot, word }, all) => {
    /** @type {[string, Key][]} */
    const sequels = [
      ["cheaper", ([first]) => any(shelf, { max: Number(first?.price?.amount) - 0.001 })],
      ["otherBrand", ([first]) => any(shelf, { notBrand: all.find((it) => it.code === first?.sourceId)?.brand.en })],
      [
        "second",
        ([, second]) => ({ limits: {}, isRight: ({ picks: [pick] }) => !!pick && pick.sourceId === second?.sourceId }),
      ],
      ["lowerBudget", () => any(shelf, { max: roomFor(product) })],
    ];
    const [wording, key] = /** @type {[string, Key]} */ (sequels[lot % sequels.length]);
    return { queries: [word("plain"), word(wording, { amount: roomFor(product) })], key };
  },
  "cannot be met": ({ shelf, word }) => {
    const max = Math.floor(Math.min(...shelf.map(lowest)) * 0.7);
    return { queries: [word("budget", { amount: max })], key: () => any(shelf, { max }) };
  },
};

/**
 * The categories that a shopper could name without doubt: one plain name that no other category's contains, and no
 * wider one shares.
 * @param {Product[]} all
 * @param {Language} language
 */
function shelvesOf(all, language) {
  const nameOf = (/** @type {Product} */ it) => it.cat3Name[language].trim().toLowerCase();
  const names = [...new Set(all.map(nameOf))];
  const isPlain = (/** @type {string} */ name) =>
    !/[/()-]|^other|^其他|^(australian|澳洲|美[国國]|中[国國]|packs|包[装裝]|bottles|樽[装裝]|sprays|roll on|走珠)$/.test(
      name,
    ) &&
    all.every((it) => nameOf(it) === name || it.cat2Name[language].trim().toLowerCase() !== name) &&
    names.every((other) => other === name || !other.includes(name.replace(/s$/, "")));
  const shelves = names.filter(isPlain).map((name) => all.filter((it) => nameOf(it) === name));
  return shelves.filter((shelf) => shelf.length >= 4 && new Set(shelf.map((it) => it.brand.en)).size > 1);
}

/**
 * Kinds and languages take turns, so any 24 tasks in a row are a fair sample.
 * @param {Product[]} all
 * @param {Wordings} wordings
 * @param {string} seed
 * @param {number} count
 * @returns {Task[]}
 */
export function makeTasks(all, wordings, seed, count) {
  let draws = 0;
  const lot = () => createHash("sha256").update(`${seed} ${draws++}`).digest().readUInt32BE();
  /** @type {<T>(items: T[]) => T} */
  const oneOf = (items) => /** @type {never} */ (items[lot() % items.length]);
  const priced = all.filter(({ prices }) => prices.length > 0);
  const shelves = new Map(LANGUAGES.map((language) => [language, shelvesOf(priced, language)]));
  const turns = Object.entries(KINDS).flatMap(([kind, make]) =>
    LANGUAGES.map((language) => ({ kind, make, language })),
  );
  /** @type {Task[]} */
  const tasks = [];
  while (tasks.length < count) {
    const { kind, make, language } = /** @type {(typeof turns)[0]} */ (turns[tasks.length % turns.length]);
    const shelf = kind === "named product" ? priced : oneOf(shelves.get(language) ?? []);
    const product = oneOf(shelf);
    const category = product.cat3Name[language].trim().toLowerCase();
    /** @type {Draw["word"]} */
    const word = (wording, values) =>
      oneOf(wordings[language][wording] ?? []).replace(/\{(\w+)\}/g, (_, name) => String(values?.[name] ?? category));
    const task = make({ product, shelf, language, lot: lot(), word }, priced);
    if (task) tasks.push({ kind, language, ...task });
  }
  return tasks;
}
