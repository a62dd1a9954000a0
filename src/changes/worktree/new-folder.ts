import { chmodSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmdirSync, rmSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { messageOf, systemCode, VerbatimError } from '../../events/errors.js';
import { isWorkspacePath } from '../../events/vocabulary/files.js';
import { isWithin, pathsFromRoot } from '../../platform/files/path-ancestry.js';
import { localFiles } from '../../seams/local-files.js';

/** A folder that is built under another name, so that its own name never has half of it. */
export class NewFolder {
  readonly path: string;
  /** Where the files go until `finish`. */
  readonly draft: string;
  readonly #holder: string;
  readonly #wasThere: boolean;
  /** The highest folder above it that had to be made. */
  readonly #firstMade: string | undefined;
  #isFinished = false;

  /** Gives the real path for a new folder. Fails unless nothing is there, or an empty folder. */
  static async locate(name: string): Promise<string> {
    const refuse = (problem: string) => new VerbatimError('usage', `The folder "${name}" ${problem}.`);
    if (name.trim() === '') throw refuse('has no name');
    let path: string;
    let isTaken: boolean;
    try {
      path = await localFiles.realpath(resolve(name));
      isTaken = exists(path) && readdirSync(path).length > 0;
    } catch (error) {
      throw refuse(
        systemCode(error) === 'ENOTDIR' ? 'is a file, or is below one' : `cannot be used: ${messageOf(error)}`,
      );
    }
    if (isTaken) throw refuse('is not empty. Name a new one');
    if (!isWorkspacePath(path.slice(1))) throw refuse('is inside a .git');
    return path;
  }

  constructor(path: string) {
    this.path = path;
    this.#wasThere = exists(path);
    try {
      this.#firstMade = mkdirSync(dirname(path), { recursive: true });
      this.#holder = mkdtempSync(join(dirname(path), '.verbatim-fork-'));
    } catch (error) {
      throw new VerbatimError('usage', `The folder "${path}" cannot be made: ${messageOf(error)}`);
    }
    this.draft = join(this.#holder, basename(path));
    mkdirSync(this.draft);
    if (this.#wasThere) chmodSync(this.draft, statSync(path).mode);
  }

  finish(): void {
    renameSync(this.draft, this.path);
    this.#isFinished = true;
    rmdirSync(this.#holder);
  }

  /** Leaves things as they were before. */
  discard(): void {
    rmSync(this.#holder, { recursive: true, force: true });
    if (this.#isFinished) rmSync(this.path, { recursive: true, force: true });
    if (this.#isFinished && this.#wasThere) mkdirSync(this.path);

    const firstMade = this.#firstMade;
    const made = pathsFromRoot(dirname(this.path)).filter((folder) => firstMade && isWithin(folder, firstMade));
    for (const folder of made.reverse()) {
      if (readdirSync(folder).length === 0) rmdirSync(folder);
    }
  }
}

const exists = (path: string) => statSync(path, { throwIfNoEntry: false }) !== undefined;
