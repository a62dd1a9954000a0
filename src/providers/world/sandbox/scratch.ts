import { mkdirSync, mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { recordingFolders } from '../../../platform/files/home.js';
import { Reaper } from '../local/reaper.js';
import { DeniedPaths } from './denied-paths.js';
import { findRepository, type Repository } from './git/repository.js';

/** Where Verbatim keeps its own files. */
export interface VerbatimPaths {
  verbatimHome: string;
  store: string;
}

/** What a tree's sandboxes share. Their FIFOs and temporary files are removed at the end, even if Verbatim is killed. */
export class Scratch {
  /** The folder that holds the scratch folder of every running tree. */
  readonly root: string;
  readonly repository: Repository | undefined;
  readonly deniedPaths: DeniedPaths;
  readonly #verbatimHome: string;
  #created: { folder: string; reaper: Reaper } | undefined;

  constructor(verbatimHome: string, cwd: string) {
    this.#verbatimHome = verbatimHome;
    this.repository = findRepository(cwd);
    this.deniedPaths = new DeniedPaths(this.repository, () => this.folder('markers'));
    this.root = join(verbatimHome, 'sandbox', 'running');
  }

  /** Returns the tree's folder of that name, and creates it if need be. */
  folder(name: string): string {
    if (!this.#created) {
      mkdirSync(this.root, { recursive: true, mode: 0o700 });
      // A sandbox hides this folder, and would have to start anew if it appeared later.
      mkdirSync(recordingFolders(this.#verbatimHome), { recursive: true, mode: 0o700 });
      const folder = mkdtempSync(`${this.root}/`);
      this.#created = { folder, reaper: new Reaper(folder) };
    }
    const path = join(this.#created.folder, name);
    mkdirSync(path, { recursive: true });
    return path;
  }

  async close(): Promise<void> {
    this.deniedPaths.close();
    await this.#created?.reaper.close();
  }
}
