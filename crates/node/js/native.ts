import { existsSync } from "node:fs";
import { join } from "node:path";

/** Mirrors `Intent` in `src/session.rs`. */
export type Intent = "cancel" | "abort";

/** The class in `src/lib.rs`. */
export interface Core {
  send(id: number, request: string): boolean;
  cancel(id: number, intent: Intent): boolean;
  begin(call: number): boolean;
  settleHook(call: number, verdict: boolean, thrown?: string): void;
  resolve(call: number, text: string): void;
  refuseArguments(call: number, message: string): void;
  reject(call: number, message: string, retryable: boolean): void;
}

interface Addon {
  Core: new (settings: string, tools: string, hooks: string[], deliver: (batch: string) => void) => Core;
  useVariables(variables: Record<string, string>): void;
  filter(text: string): string;
  redact(text: string, internal: boolean, secrets: string[]): string;
  prune(text: string): string;
}

/** As napi-rs names them. */
export function platformName(): string {
  const musl = `/lib/ld-musl-${process.arch === "x64" ? "x86_64" : "aarch64"}.so.1`;
  const isMusl = (): boolean => existsSync(musl) && !Object(process.report.getReport()).header.glibcVersionRuntime;
  const abi =
    process.platform === "win32" ? "-msvc" : process.platform === "linux" ? (isMusl() ? "-musl" : "-gnu") : "";
  return `${process.platform}-${process.arch}${abi}`;
}

let addon: Addon | undefined;

/** Bun keeps `process.env`, and the `.env` files that it reads, from native code. */
export function shareVariables(): void {
  if (!process.versions.bun || !require("node:worker_threads").isMainThread) return;
  loadAddon().useVariables(
    Object.fromEntries(Object.entries(process.env).map(([name, value = ""]) => [name, String(value)])),
  );
}

/** From this package, or else from the platform's own. */
export function loadAddon(): Addon {
  if (addon) return addon;
  const platform = platformName();
  const file = join(__dirname, `errand.${platform}.node`);
  const isHere = existsSync(file);
  try {
    addon = require(isHere ? file : `errand-${platform}`) as Addon;
    return addon;
  } catch (cause) {
    const fault = isHere ? "could not be loaded" : "is missing. Install Errand from its git URL to build it";
    throw new Error(`Errand's binary for ${platform}, ${file}, ${fault}.`, { cause });
  }
}
