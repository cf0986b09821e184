// Countries and currencies, by the names that the system has for them.
import { locale } from "./strings";

export type Named = [code: string, name: string][];

const LETTERS = [..."ABCDEFGHIJKLMNOPQRSTUVWXYZ"];
/** Intl names these too, and no parcel can be sent to one. */
const NO_COUNTRY = /^(?:E[UZ]|QO|UN|X[AB]|ZZ)$/;

function named(type: "region" | "currency", codes: string[]): Named {
  const names = new Intl.DisplayNames(locale, { type, fallback: "none" });
  const pairs = codes.map((code): [string, string] => [code, names.of(code) ?? ""]).filter(([, name]) => name);
  const { compare } = new Intl.Collator(locale);
  return pairs.sort(([, a], [, b]) => compare(a, b));
}

/** A code that has been replaced, such as DD, is not its own canonical form. */
const isCountry = (code: string): boolean => !NO_COUNTRY.test(code) && new Intl.Locale(`und-${code}`).region === code;

export const countries = (): Named =>
  named("region", LETTERS.flatMap((a) => LETTERS.map((b) => a + b)).filter(isCountry));
export const currencies = (): Named => named("currency", Intl.supportedValuesOf("currency"));
