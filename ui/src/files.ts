// Price lists on their way in: dropped or chosen, and waiting their turn.
import { useSyncExternalStore } from "react";
import { type Dropped, send, transport } from "./transport";

/** Under the limit on one command, once it is base64. */
const PIECE_BYTES = 4 << 20;

let state: { isHovering: boolean; waiting: Dropped[]; done: number } = { isHovering: false, waiting: [], done: 0 };
let onChange: (() => void) | undefined;

function update(change: Partial<typeof state>): void {
  state = { ...state, ...change };
  onChange?.();
}

function subscribe(listener: () => void): () => void {
  if (!onChange) transport.watchDrops((isHovering) => update({ isHovering }), addFiles);
  onChange = listener;
  return () => {};
}

export const useFiles = (): typeof state => useSyncExternalStore(subscribe, () => state);
export const addFiles = (files: Dropped[]): void => update({ waiting: [...state.waiting, ...files] });
export const nextFile = (): void => update({ waiting: state.waiting.slice(1), done: state.done + 1 });
export const nameOf = (file: Dropped): string => (typeof file === "string" ? file.replace(/^.*[\\/]/, "") : file.name);

/** Where the core can read it. */
export async function pathOf(file: Dropped): Promise<string> {
  if (typeof file === "string") return file;
  for (let offset = 0; ; offset += PIECE_BYTES) {
    const base64 = await base64Of(file.slice(offset, offset + PIECE_BYTES));
    const path = await send({ type: "upload", name: file.name, offset, base64 });
    if (offset + PIECE_BYTES >= file.size) return path;
  }
}

function base64Of(piece: Blob): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split(",")[1] ?? "");
    reader.onerror = () => reject({ code: "INVALID_INPUT", message: reader.error?.message });
    reader.readAsDataURL(piece);
  });
}
