import type { Channel } from "./channel.js";

export interface StoredKey {
  name: string;
  /** The one service that may be given it. Absent until it is first used. */
  service?: string;
}

/** The system's keyring. A key goes in, is used as `{ keyring: name }`, and is never read back. */
export class Keys {
  readonly #channel: Channel;

  /** @internal */
  constructor(channel: Channel) {
    this.#channel = channel;
  }

  /** With no `service`, which is a URL, the key is bound to the first one that it is used for. */
  async set(name: string, key: string, { service }: { service?: string } = {}): Promise<void> {
    await this.#channel.query({ set_key: { name, key, service } });
  }

  /** Says whether it was there. */
  unset(name: string): Promise<boolean> {
    return this.#channel.query({ unset_key: { name } });
  }

  async list(): Promise<StoredKey[]> {
    const keys = await this.#channel.query<[string, string | null][]>("keys");
    return keys.map(([name, service]) => (service ? { name, service } : { name }));
  }
}
