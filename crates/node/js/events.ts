import type { Event } from "./protocol.js";

/** One kind of event, such as `EventOf<"tool_call">`. */
export type EventOf<Type extends Event["type"]> = Extract<Event, { type: Type }>;

export interface Source {
  /** From the journal. If that cannot be read, it gives a `done` that says so. */
  fetchAfter(seq: number): Promise<Event[]>;
  /** Called when the number of loops over the task's events may no longer be what the core takes it for. */
  reportReaders(): void;
  /** Whether so many tasks are running that their events add up. */
  isCrowded(): boolean;
}

/** Unless there is a crowd, at least so many are kept, and at most twice as many. */
const KEPT = 1024;

/** A task's latest events. A reader that has fallen behind them gets the rest from the journal. */
export class EventLog {
  /** How many loops are reading it. */
  readers = 0;
  #kept: Event[] = [];
  /** How many have been dropped. */
  #offset = 0;
  /** The first and the last `seq` of the events that are not here. */
  #missing: [number, number] | undefined;
  #grown: PromiseWithResolvers<void> | undefined;

  push(event: Event): void {
    if (this.#kept.length === 2 * KEPT) this.#drop(KEPT);
    this.#kept.push(event);
    this.#grown?.resolve();
    this.#grown = undefined;
  }

  miss([first, last]: [number, number]): void {
    this.#missing = [Math.min(first, this.#missing?.[0] ?? first), Math.max(last, this.#missing?.[1] ?? last)];
  }

  async done(): Promise<EventOf<"done">> {
    for (;;) {
      const last = this.#kept.at(-1);
      if (last?.type === "done") return last;
      await this.#growth();
    }
  }

  /** Those after `seq`, and `done` in any case. */
  async *after(seq: number, { fetchAfter, reportReaders, isCrowded }: Source): AsyncGenerator<Event, void> {
    this.readers++;
    reportReaders();
    try {
      for (let [next, last] = [0, seq]; ;) {
        if (this.#missing && last < this.#missing[1]) {
          const [first, until] = this.#missing;
          const page = (await fetchAfter(Math.max(last, first - 1))).filter((event) => event.seq <= until);
          yield* page;
          if (page.at(-1)?.type === "done") return;
          last = page.at(-1)?.seq ?? until;
          continue;
        }
        next = Math.max(next, this.#offset);
        const event = this.#kept[next - this.#offset];
        if (!event) {
          await this.#growth();
          continue;
        }
        next++;
        // By then all the text that was streamed is in the journal.
        const isOnRecord = event.type === "tool_result" && event.parentCallId === undefined;
        if (isOnRecord && this.readers === 1 && isCrowded()) this.#drop(next - this.#offset);
        if (event.seq > last || event.type === "done") yield event;
        if (event.type === "done") return;
        last = Math.max(last, event.seq);
      }
    } finally {
      this.readers--;
      reportReaders();
    }
  }

  #drop(count: number): void {
    const dropped = this.#kept.splice(0, count);
    this.miss([(dropped[0] as Event).seq, (dropped.at(-1) as Event).seq]);
    this.#offset += count;
  }

  #growth(): Promise<void> {
    this.#grown ??= Promise.withResolvers();
    return this.#grown.promise;
  }
}
