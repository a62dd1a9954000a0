import { readFileContent, readListing } from '../core/files/read-content.js';
import { hasErrorCode, messageOf } from '../events/errors.js';
import type { FileState } from '../events/vocabulary/files.js';
import type { Event } from '../events/vocabulary.js';
import type { LogSource } from '../seams/store.js';

/** Rebuilds the files that events have kept, and compares each with its hash. */
export class FileChecker {
  readonly #store: LogSource;
  /** One change's `after` is the next one's `before`, and is checked once. */
  readonly #checked = new Set<string>();

  constructor(store: LogSource) {
    this.#store = store;
  }

  /** Gives a sentence for each file of the event that is missing or wrong. */
  async check(event: Event): Promise<string[]> {
    if (event.type === 'files/baseline') {
      return findProblems(`The list of files in event ${event.seq}`, readListing(this.#store, event.data));
    }
    if (event.type !== 'files/changed') return [];

    const problems: string[] = [];
    for (const { path, before, after } of event.data.changes) {
      const subject = `The content of ${JSON.stringify(path)}`;
      problems.push(...(await this.#checkState(`${subject} before event ${event.seq}`, before)));
      problems.push(...(await this.#checkState(`${subject} after event ${event.seq}`, after)));
    }
    return problems;
  }

  async #checkState(subject: string, state: FileState): Promise<string[]> {
    if (state.type !== 'file') return [];
    const key = [state.sha256, state.bytes, state.gzip, ...state.blobs].join();
    if (this.#checked.has(key)) return [];
    this.#checked.add(key);
    return findProblems(subject, readFileContent(this.#store, state));
  }
}

async function findProblems(subject: string, reading: Promise<unknown>): Promise<string[]> {
  try {
    await reading;
    return [];
  } catch (error) {
    if (hasErrorCode(error, 'unavailable')) return [`${subject} is missing.`];
    return [`${subject} cannot be read. ${messageOf(error)}`];
  }
}
