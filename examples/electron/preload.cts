// CommonJS, as a sandboxed preload must be.
import { contextBridge, ipcRenderer } from "electron";
import type { Event } from "errand";

const bridge = {
  ask: (query: string): Promise<string> => ipcRenderer.invoke("ask", query),
  onEvent: (listener: (event: Event) => void): void =>
    void ipcRenderer.on("event", (_, event: Event) => listener(event)),
};
export type Bridge = typeof bridge;

contextBridge.exposeInMainWorld("errand", bridge);
