import { execFileSync } from 'node:child_process';
import { cpSync, lstatSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathsFromRoot } from '../platform/files/path-ancestry.js';

/** The temporary folder that one attempt works in. It is empty until it is filled. */
export class WorkspaceCopy {
  readonly path = realpathSync(mkdtempSync(join(tmpdir(), 'verbatim-eval-')));
  readonly #original: string | undefined;

  constructor(original: string | undefined) {
    this.#original = original;
  }

  /** Copies the whole of the original, if there is one. */
  fill(): void {
    this.#copyFromOriginal('.');
  }

  /** Puts a file or a folder back as the original has it. */
  restore(relativePath: string): void {
    const target = join(this.path, relativePath);
    // The agent may have replaced a folder on the way with a link. This code is not sandboxed, so it must follow none.
    const parents = pathsFromRoot(target)
      .filter((path) => path.startsWith(`${this.path}/`))
      .slice(0, -1);
    for (const parent of parents) {
      const stats = lstatSync(parent, { throwIfNoEntry: false });
      if (stats && !stats.isDirectory()) this.#forceRemove(parent);
    }
    this.#forceRemove(target);
    this.#copyFromOriginal(relativePath);
  }

  /** Deletes the copy. */
  remove(): void {
    this.#forceRemove(this.path);
  }

  #copyFromOriginal(relativePath: string): void {
    if (!this.#original) return;
    const options = { recursive: true, verbatimSymlinks: true };
    cpSync(join(this.#original, relativePath), join(this.path, relativePath), options);
  }

  #forceRemove(path: string): void {
    try {
      rmSync(path, { recursive: true, force: true });
    } catch {
      // An agent may leave folders that are read-only, as Go's module cache is.
      execFileSync('chmod', ['-R', 'u+rwX', this.path]);
      rmSync(path, { recursive: true, force: true });
    }
  }
}
