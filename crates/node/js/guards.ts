// The guards alone, for any agent. None needs `Errand.open`.
import { loadAddon } from "./native.js";

export interface RedactOptions {
  /** Also takes out internal addresses and absolute paths. */
  internal?: boolean;
  /** Values of your own to take out. The process remembers those of 12 characters or more, for every later call too. */
  secrets?: string[];
}

/** Takes instructions to an assistant out of a stranger's text. Text that has none comes back the same. */
export function filter(text: string): string {
  return loadAddon().filter(text);
}

/** Replaces keys, tokens and passwords with `[redacted]`. */
export function redact(text: string, { internal = false, secrets = [] }: RedactOptions = {}): string {
  return loadAddon().redact(text, internal, secrets);
}

/** Keeps the first 4,096 and the last 1,024 characters of a text that has over 8,192, and says what was removed. */
export function prune(text: string): string {
  return loadAddon().prune(text);
}
