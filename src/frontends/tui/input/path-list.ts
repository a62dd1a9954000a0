import { PathSearch, withFolders } from '../../views/path-search.js';
import type { InputStore } from './input.js';

type ListFiles = (signal: AbortSignal) => Promise<string[]>;

/** Keeps the prompt line supplied with one workspace's paths. The last list is searched while the next one is read. */
export class PathList {
  readonly #input: InputStore;
  readonly #listFiles: ListFiles;
  readonly #closed = new AbortController();
  #files: string[] | undefined;
  #isListing = false;

  constructor(input: InputStore, listFiles: ListFiles) {
    this.#input = input;
    this.#listFiles = listFiles;
  }

  /** Lists the files, unless that is under way. If they cannot be listed, the last list stays. */
  async refresh(): Promise<void> {
    const { signal } = this.#closed;
    if (this.#isListing) return;

    this.#isListing = true;
    const files = await this.#listFiles(signal).catch(() => this.#files ?? []);
    this.#isListing = false;

    // Preparing a search of a large workspace holds up the keyboard for a moment.
    if (signal.aborted || this.#hasListed(files)) return;
    this.#files = files;
    this.#input.trigger.set({ change: { paths: new PathSearch(withFolders(files)) } });
  }

  close(): void {
    this.#closed.abort();
    this.#input.trigger.set({ change: { paths: undefined } });
  }

  #hasListed(files: string[]): boolean {
    return this.#files?.length === files.length && this.#files.every((file, index) => file === files[index]);
  }
}
