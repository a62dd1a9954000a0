import { messageOf } from '../../events/errors.js';
import type { OnPassedOver } from './log-files.js';

/** Collects what an import has done so far. */
export class ImportReport {
  /** The sessions that are new, or have grown. */
  readonly changed = new Set<string>();
  /** The sessions that have been read to their end. */
  readonly finished = new Set<string>();
  readonly skipped: string[] = [];
  /** Why a file or a folder was not imported, by its path. */
  readonly faults = new Map<string, unknown>();

  readonly passOver: OnPassedOver = (path, reason) => {
    this.faults.set(path, reason);
    this.skipped.push(`${path} was not imported: ${messageOf(reason)}`);
  };
}
