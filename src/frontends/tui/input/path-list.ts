import { Mutex } from 'async-mutex';
import { PathSearch, withFolders } from '../../views/prompt/path-search.js';
import type { InputStore } from './input.js';

type ListFiles = (signal: AbortSignal) => Promise<string[]>;

/** Keeps the prompt line supplied with one workspace's paths. The last list is searched while the next one is read. */
export class PathList {
  readonly #input: InputStore;
  readonly #listFiles: ListFiles;
  readonly #listing = new Mutex();
  readonly #closed = new AbortController();
  #files: string[] | undefined;
  #isStale = false;

  constructor(input: InputStore, listFiles: ListFiles) {
    this.#input = input;
    this.#listFiles = listFiles;
  }

  /** Lists the files in the background. One listing serves all the calls that came while it waited its turn. */
  refresh(): void {
    this.#isStale = true;
    void this.#listing.runExclusive(() => this.#listIfStale());
  }

  close(): void {
    this.#closed.abort();
    this.#input.trigger.set({ change: { paths: undefined } });
  }

  /** If the files cannot be listed, the last list stays. */
  async #listIfStale(): Promise<void> {
    const { signal } = this.#closed;
    if (!this.#isStale || signal.aborted) return;
    this.#isStale = false;

    const files = await this.#listFiles(signal).catch(() => this.#files ?? []);
    // Preparing a search of a large workspace holds up the keyboard for a moment.
    if (signal.aborted || this.#hasListed(files)) return;
    this.#files = files;
    this.#input.trigger.set({ change: { paths: new PathSearch(withFolders(files)) } });
  }

  #hasListed(files: string[]): boolean {
    return this.#files?.length === files.length && this.#files.every((file, index) => file === files[index]);
  }
}
