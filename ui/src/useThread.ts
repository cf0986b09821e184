import { useEffect, useState } from "react";
import { subscribe } from "./feed";
import type { Event } from "./protocol";
import { messageOf, send } from "./transport";
import { type Turn, withEvents } from "./turns";

export interface Thread {
  id: string | undefined;
  user: string | undefined;
  events: Event[];
  turns: Turn[];
  running: boolean;
  isLoading?: boolean;
  problem?: string;
}

const EMPTY = { events: [], turns: [], running: false };

/** A thread as the journal has it, kept up to date from the feed. */
export function useThread(id: string | undefined, user?: string): Thread {
  const [thread, setThread] = useState<Thread>();

  useEffect(() => {
    if (id === undefined) return;
    let isCurrent = true;
    let lastSeq = 0;
    let hasFailed = false;
    // Events that come while the journal is being read wait here, and `seq` tells which of them it already had.
    let waiting: Event[] | undefined = [];

    const apply = (events: Event[]): void => {
      const fresh = events.filter((event) => event.seq > lastSeq);
      const last = fresh.at(-1);
      if (!last) return;
      lastSeq = last.seq;
      setThread(({ events, turns } = { id, user, ...EMPTY }) => ({
        id,
        user,
        events: events.concat(fresh),
        turns: withEvents(turns, fresh),
        running: last.type !== "done",
      }));
    };
    const load = async (): Promise<void> => {
      waiting = [];
      const { events, running } = await send({ type: "thread", threadId: id, user });
      if (!isCurrent) return;
      lastSeq = events.at(-1)?.seq ?? 0;
      setThread({
        id,
        user,
        events,
        turns: withEvents([], events),
        running: running && events.at(-1)?.type !== "done",
      });
      apply(waiting ?? []);
      waiting = undefined;
    };
    const tryToLoad = (): void => {
      hasFailed = false;
      load().catch((thrown) => {
        hasFailed = true;
        if (isCurrent) setThread({ id, user, ...EMPTY, problem: messageOf(thrown) });
      });
    };
    const unsubscribe = subscribe({
      onOpen: tryToLoad,
      onEvents(events) {
        const ours = events.filter((event) => event.threadId === id && event.user === user);
        if (hasFailed && ours.length > 0) tryToLoad();
        else if (waiting) waiting.push(...ours);
        else apply(ours);
      },
    });
    return () => {
      isCurrent = false;
      unsubscribe();
    };
  }, [id, user]);

  return thread && thread.id === id && thread.user === user
    ? thread
    : { id, user, ...EMPTY, isLoading: id !== undefined };
}
