// The language of the interface. Each text is in English, simplified Chinese and traditional Chinese.
import { CONVERSATION } from "./texts/conversation";
import { INSPECTOR } from "./texts/inspector";
import { SETTINGS } from "./texts/settings";

const STRINGS = { ...CONVERSATION, ...SETTINGS, ...INSPECTOR };

const EXAMPLES = [
  ["Cheapest wireless headphones", "A kettle under $40", "Waterproof backpack, not Kestrabel", "最便宜的电饭煲"],
  ["最便宜的无线耳机", "40元以内的水壶", "防水背包，不要 Kestrabel", "Cheapest rice cooker"],
  ["最便宜的無線耳機", "40元以內的水壺", "防水背包，不要 Kestrabel", "Cheapest rice cooker"],
] as const;

function systemLocale(): Intl.Locale {
  try {
    return new Intl.Locale(navigator.language);
  } catch {
    // WebKitGTK reports the POSIX locale as "C".
    return new Intl.Locale("en");
  }
}

const system = systemLocale();
const { language, script } = system.maximize();
export const column: 0 | 1 | 2 = language !== "zh" ? 0 : script === "Hant" ? 2 : 1;

export const locale: string = system.baseName;
export const examples: readonly string[] = EXAMPLES[column];
export const t = Object.fromEntries(Object.entries(STRINGS).map(([key, texts]) => [key, texts[column]])) as Record<
  keyof typeof STRINGS,
  string
>;

/** Fills in a string's {names}. */
export function fill(text: string, values: Record<string, string | number>): string {
  return text.replace(/\{(\w+)\}/g, (_, name: string) => String(values[name]));
}
