import { KeyedMutex } from '../../platform/keyed-mutex.js';

const MAX_KEPT = 4;

/** The folds of the sessions that were looked at last, so that the next look has only what is new to fold. */
export class KeptFolds<Fold> {
  readonly #mutexes = new KeyedMutex();
  /** By session, with the least recently used one first. */
  readonly #folds = new Map<string, Fold>();
  readonly #advance: (session: string, kept: Fold | undefined) => Promise<Fold>;

  /** `advance` brings a fold up to date, or makes the first one. */
  constructor(advance: (session: string, kept: Fold | undefined) => Promise<Fold>) {
    this.#advance = advance;
  }

  has(session: string): boolean {
    return this.#folds.has(session);
  }

  /** Brings a session's fold up to date in the background. If that fails, whoever asks next is told why. */
  catchUp(session: string, prepare: (fold: Fold) => unknown = () => {}): void {
    this.use(session, prepare).catch(() => {});
  }

  /** Brings a session's fold up to date. `read` runs under the lock, because the next update changes the fold. */
  use<T>(session: string, read: (fold: Fold) => T): Promise<T> {
    return this.#mutexes.runExclusive(session, async () => {
      const kept = this.#folds.get(session);
      // A fold that fails must leave nothing to go on from.
      this.#folds.delete(session);
      const fold = await this.#advance(session, kept);

      this.#folds.set(session, fold);
      for (const id of [...this.#folds.keys()].slice(0, -MAX_KEPT)) this.#folds.delete(id);
      return read(fold);
    });
  }
}
