import { createRequire } from "node:module";

/** Mirrors `Intent` in `src/session.rs`. */
export type Intent = "cancel" | "abort";

/** The class in `src/lib.rs`. */
export interface Core {
  send(id: number, request: string): boolean;
  cancel(id: number, intent: Intent): boolean;
  begin(call: number): boolean;
  settleHook(call: number, verdict: boolean, thrown?: string): void;
  resolve(call: number, text: string): void;
  reject(call: number, message: string, retryable: boolean): void;
}

interface Addon {
  Core: new (settings: string, tools: string, hooks: string[], deliver: (batch: string) => void) => Core;
}

export function loadAddon(): Addon {
  const file = `errand.${process.platform}-${process.arch}.node`;
  try {
    return createRequire(import.meta.url)(`./${file}`);
  } catch (cause) {
    throw new Error(`Could not load ${file}, Errand's binary for this platform. Run \`npm run build\`.`, { cause });
  }
}
