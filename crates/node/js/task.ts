import { ErrandError } from "./error.js";
import type { Admission, Event, Result, Submitted } from "./protocol.js";

/** A task's events so far. */
export class EventLog {
  readonly events: Event[] = [];
  /** How many loops are reading it. */
  readers = 0;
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

/** What a task's handle can ask of the core. */
export interface Controls {
  cancel(): void;
  respond(id: string, answer: boolean | string): Promise<void>;
  /** Called when the number of loops over the task's events may no longer be what the core takes it for. */
  reportReaders(): void;
}

/** One question being answered in the background. */
export class Task implements AsyncIterable<Event> {
  readonly threadId: string;
  /** With `already_running` or `duplicate`, this is the task of an earlier request for the same question. */
  readonly admission: Admission;
  /** Stops the task. Its `result()` then rejects with `CANCELLED`, unless it had already ended. */
  readonly cancel: () => void;
  /** Answers the event with this `id`: an `approval` with true or false, a `question` with text. */
  readonly respond: (id: string, answer: boolean | string) => Promise<void>;
  readonly #log: EventLog;
  readonly #reportReaders: () => void;

  /** @internal */
  constructor({ threadId, admission }: Submitted, log: EventLog, { cancel, respond, reportReaders }: Controls) {
    this.threadId = threadId;
    this.admission = admission;
    this.cancel = cancel;
    this.respond = respond;
    this.#log = log;
    this.#reportReaders = reportReaders;
  }

  /** Every event, from the first to `done`. It never throws, and leaving the loop does not cancel the task. */
  async *[Symbol.asyncIterator](): AsyncGenerator<Event, void> {
    this.#log.readers++;
    this.#reportReaders();
    try {
      for (let next = 0; ; next++) {
        while (next === this.#log.events.length) await this.#log.grown();
        const event = this.#log.events[next] as Event;
        yield event;
        if (event.type === "done") return;
      }
    } finally {
      this.#log.readers--;
      this.#reportReaders();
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
