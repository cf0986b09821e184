import { ErrandError } from "./error.js";
import type { Admission, Event, Result, Submitted } from "./protocol.js";

/** A task's events so far. */
export class EventLog {
  readonly events: Event[] = [];
  #grown: Promise<void> | undefined;
  #wake: (() => void) | undefined;

  push(event: Event): void {
    this.events.push(event);
    this.#wake?.();
    this.#grown = this.#wake = undefined;
  }

  grown(): Promise<void> {
    this.#grown ??= new Promise((resolve) => {
      this.#wake = resolve;
    });
    return this.#grown;
  }
}

/** One question being answered in the background. */
export class Task implements AsyncIterable<Event> {
  readonly threadId: string;
  /** With `already_running` or `duplicate`, this is the task of an earlier request for the same question. */
  readonly admission: Admission;
  /** Stops the task. Its `result()` then rejects with `CANCELLED`, unless it had already ended. */
  readonly cancel: () => void;
  readonly #log: EventLog;

  /** @internal */
  constructor({ threadId, admission }: Submitted, log: EventLog, cancel: () => void) {
    this.threadId = threadId;
    this.admission = admission;
    this.cancel = cancel;
    this.#log = log;
  }

  /** Every event, from the first to `done`. It never throws, and leaving the loop does not cancel the task. */
  async *[Symbol.asyncIterator](): AsyncGenerator<Event, void> {
    for (let next = 0; ; ) {
      const event = this.#log.events[next];
      if (event === undefined) {
        await this.#log.grown();
        continue;
      }
      next++;
      yield event;
      if (event.type === "done") return;
    }
  }

  /** Rejects with an {@link ErrandError} if the task failed or was cancelled. */
  async result(): Promise<Result> {
    for (;;) {
      const last = this.#log.events.at(-1);
      if (last?.type === "done" && last.error) throw new ErrandError(last.error);
      if (last?.type === "done" && last.result) return last.result;
      await this.#log.grown();
    }
  }
}
