// The only file that knows whether the UI runs in the desktop app or in a browser.
import { Channel, invoke, isTauri } from "@tauri-apps/api/core";
import { getCurrentWebview } from "@tauri-apps/api/webview";
import { openUrl } from "@tauri-apps/plugin-opener";
import { formatWait } from "./format";
import type { Command, ErrorInfo, Event, Replies } from "./protocol";
import { fill, t } from "./strings";

/** The app is told a file's path, and a browser its bytes. */
export type Dropped = string | File;

interface Transport {
  /** Rejects with an `ErrorInfo` if Errand refuses. */
  send(json: string): Promise<unknown>;
  /** Calls `onOpen` once no event can be missed, and settles when the feed ends. */
  listen(onOpen: () => void, onEvents: (events: Event[]) => void): Promise<void>;
  openLink(url: string): void;
  /** For the life of the page. */
  watchDrops(onHover: (isOver: boolean) => void, onDrop: (files: Dropped[]) => void): void;
  /** Only the app can. */
  quit?(): void;
}

const tauri: Transport = {
  send: (json) => invoke("command", { json }),
  listen: (onOpen, onEvents) =>
    new Promise((resolve, reject) => {
      const channel = new Channel<Event[] | null>((events) => (events ? onEvents(events) : resolve()));
      invoke("subscribe", { channel }).then(onOpen, reject);
    }),
  openLink: (url) => void openUrl(url),
  watchDrops: (onHover, onDrop) =>
    void getCurrentWebview().onDragDropEvent(({ payload }) => {
      if (payload.type !== "over") onHover(payload.type === "enter" && payload.paths.length > 0);
      if (payload.type === "drop") onDrop(payload.paths);
    }),
  quit: () => void invoke("quit"),
};

async function request(path: string, init?: RequestInit): Promise<Response> {
  const token = new URLSearchParams(location.search).get("token");
  const response = await fetch(path, { ...init, headers: { authorization: `Bearer ${token}` } });
  if (!response.ok) throw await response.json();
  return response;
}

const http: Transport = {
  send: async (body) => (await request("/api/command", { method: "POST", body })).json(),
  async listen(onOpen, onEvents) {
    const reader = (await request("/api/events")).body?.pipeThrough(new TextDecoderStream()).getReader();
    onOpen();
    let unfinished = "";
    for (let chunk = await reader?.read(); chunk?.value !== undefined; chunk = await reader?.read()) {
      const lines = (unfinished + chunk.value).split("\n");
      unfinished = lines.pop() ?? "";
      for (const line of lines) onEvents(JSON.parse(line));
    }
  },
  openLink: (url) => void window.open(url, "_blank", "noopener,noreferrer"),
  watchDrops(onHover, onDrop) {
    const onDrag = (event: DragEvent): void => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      onHover(event.type === "dragover" || (event.type === "dragleave" && event.relatedTarget !== null));
      if (event.type === "drop") onDrop([...event.dataTransfer.files]);
    };
    for (const type of ["dragover", "dragleave", "drop"] as const) window.addEventListener(type, onDrag);
  },
};

export const transport: Transport = isTauri() ? tauri : http;

export function send<Type extends Command["type"]>(command: Command & { type: Type }): Promise<Replies[Type]> {
  return transport.send(JSON.stringify(command)) as Promise<Replies[Type]>;
}

/** Anything but Errand's own error means that it could not be reached. */
export function messageOf(thrown: unknown): string {
  const { code, message, cause, retryAfterMs = 0 } = (thrown ?? {}) as Partial<ErrorInfo>;
  if (typeof code !== "string") return t.disconnected;
  if (code === "QUEUE_FULL") return fill(t.queueFull, { wait: formatWait(retryAfterMs / 1000) });
  return cause ? `${message} (${cause})` : `${message}`;
}
