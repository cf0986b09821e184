import { ErrandError, refusal } from "./error.js";
import type { EventLog, Source } from "./events.js";
import type { Admission, Event, Result, Submitted } from "./protocol.js";
import { refine, type Schema } from "./schema.js";

/** The result of a task that was given an `output` schema. A fallback has no output. */
export type ResultWith<Output> = Omit<Result, "outcome" | "output"> &
  ({ outcome: "answered"; output: Output } | { outcome: "fallback"; output?: undefined });

/** @internal */
export interface Controls extends Source {
  cancel(): void;
  respond(id: string, answer: boolean | string): Promise<void>;
  /** The `seq` that its loops start after. */
  after: number;
  output: Schema<unknown> | undefined;
}

/** One question being answered in the background. */
export class Task<Answer = Result> implements AsyncIterable<Event> {
  readonly threadId: string;
  /** With `already_running` or `duplicate`, this is the task of an earlier request for the same question. */
  readonly admission: Admission;
  /** Stops the task. Its `result()` then rejects with `CANCELLED`, unless it had already ended. */
  readonly cancel: () => void;
  /** Answers the event with this `id`: an `approval` with true or false, a `question` with text. */
  readonly respond: (id: string, answer: boolean | string) => Promise<void>;
  readonly #log: EventLog;
  readonly #controls: Controls;

  /** @internal */
  constructor({ threadId, admission }: Submitted, log: EventLog, controls: Controls) {
    this.threadId = threadId;
    this.admission = admission;
    this.cancel = controls.cancel;
    this.respond = controls.respond;
    this.#log = log;
    this.#controls = controls;
  }

  /** Every event, from the first to `done`. It never throws, and leaving the loop does not cancel the task. */
  [Symbol.asyncIterator](): AsyncGenerator<Event, void> {
    return this.#log.after(this.#controls.after, this.#controls);
  }

  /** Rejects with an {@link ErrandError} if the task failed or was cancelled. */
  async result(): Promise<Answer> {
    const { result, error } = await this.#log.done();
    if (error) throw new ErrandError(error);
    if (!this.#controls.output || result?.outcome !== "answered") return result as Answer;
    const refined = await refine(this.#controls.output, result.output);
    if ("fault" in refined) throw refusal("INVALID_OUTPUT", `The answer does not fit the schema: ${refined.fault}.`);
    return { ...result, output: refined.value } as Answer;
  }
}
