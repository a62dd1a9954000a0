import { messageOf } from '../../events/errors.js';
import { byPath, type OnPassedOver } from './reading/log-files.js';

/** Collects what an import has done so far. */
export class ImportReport {
  /** The sessions that are new, or have grown. */
  readonly changed = new Set<string>();
  /** The sessions that have been read to their end. */
  readonly finished = new Set<string>();
  /** Why a file or a folder was not imported, by its path. */
  readonly faults = new Map<string, unknown>();
  /** The paths that have a warning. */
  readonly warned = new Set<string>();
  readonly #warnings: { path: string; text: string }[] = [];

  readonly passOver: OnPassedOver = (path, reason) => {
    this.faults.set(path, reason);
    this.warn(path, `${path} was not imported: ${messageOf(reason)}`);
  };

  /** Sentences that say what was left out. Files are read side by side, so the sentences are put in the order of paths. */
  get skipped(): string[] {
    return this.#warnings.toSorted(byPath).map(({ text }) => text);
  }

  warn(path: string, text: string): void {
    this.warned.add(path);
    this.#warnings.push({ path, text });
  }
}
