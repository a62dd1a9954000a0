/** One user's hold on a shared value. */
export interface Borrowed<T> {
  value: T;
  /** Gives the value back. Call it once. */
  release(): Promise<void>;
}

/** Keeps one value for each key, and closes the value when its last user has released it. */
export class SharedPool<T extends { close(): Promise<void> }> {
  readonly #entries = new Map<string, { value: T; users: number }>();

  /** Returns the key's value, which `create` makes if the key has none. Keys are compared as JSON. */
  borrow(key: unknown, create: () => T): Borrowed<T> {
    const name = JSON.stringify(key);
    const entry = this.#entries.get(name) ?? { value: create(), users: 0 };
    this.#entries.set(name, entry);
    entry.users++;

    const release = async () => {
      entry.users--;
      if (entry.users !== 0) return;
      this.#entries.delete(name);
      await entry.value.close();
    };
    return { value: entry.value, release };
  }
}
