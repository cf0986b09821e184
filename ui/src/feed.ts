// The page's one subscription to every task's events.
import type { Event } from "./protocol";
import { messageOf, transport } from "./transport";

const RECONNECT_MS = 1500;

export interface FeedListener {
  /** Events may have been missed, so anything built from them must be read again. */
  onOpen?(): void;
  onEvents?(events: Event[]): void;
  onLost?(message: string): void;
}

const listeners = new Set<FeedListener>();
let isOpen = false;

export function subscribe(listener: FeedListener): () => void {
  listeners.add(listener);
  if (isOpen) listener.onOpen?.();
  return () => void listeners.delete(listener);
}

function tell(call: (listener: FeedListener) => void): void {
  listeners.forEach(call);
}

async function stayConnected(): Promise<void> {
  const onOpen = (): void => {
    isOpen = true;
    tell((listener) => listener.onOpen?.());
  };
  for (;;) {
    await transport
      .listen(onOpen, (events) => tell((listener) => listener.onEvents?.(events)))
      .catch((thrown) => tell((listener) => listener.onLost?.(messageOf(thrown))));
    isOpen = false;
    await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
  }
}

void stayConnected();
