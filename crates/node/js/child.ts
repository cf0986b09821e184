import type { Channel, ChildRequest } from "./channel.js";
import type { Chunk, Exit, Launch } from "./protocol.js";

/** A program that a tool has started. Its whole tree is stopped when it exits, and when the task ends. */
export class Child {
  readonly pid: number;
  readonly #channel: Channel;
  readonly #id: number;
  readonly #exit: Promise<Exit>;
  readonly #isTerminal: boolean;
  #next = 0;

  /** @internal */
  constructor(channel: Channel, id: number, pid: number, exit: Promise<Exit>, { terminal }: Launch) {
    this.pid = pid;
    this.#channel = channel;
    this.#id = id;
    this.#exit = exit;
    this.#isTerminal = terminal !== undefined;
  }

  write(text: string): void {
    this.#tell({ write: text });
  }

  /** Waits for new standard output. It gives `undefined` once the program has ended and all of it has been read. */
  async read(): Promise<string | undefined> {
    const chunk = await this.#channel.send<Chunk | null>({ child: [this.#id, { read: this.#next }] }).reply;
    this.#next = chunk?.next ?? this.#next;
    return chunk?.text;
  }

  /** Closes its input, unless that is a terminal, and waits until its whole tree is gone. */
  wait(): Promise<Exit> {
    if (!this.#isTerminal) this.#tell("end_input");
    return this.#exit;
  }

  /** Sends TERM, and after 3 s KILL, to its whole tree. Stopping twice is harmless. */
  stop(): Promise<Exit> {
    this.#tell("stop");
    return this.#exit;
  }

  #tell(request: ChildRequest): void {
    this.#channel.tell({ child: [this.#id, request] });
  }
}
