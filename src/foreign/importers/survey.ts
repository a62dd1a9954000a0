import type { Importer } from '../../seams/importer.js';
import type { ImportReport } from './import-report.js';
import { type FoundSession, findSessionsInFile } from './reading/discover.js';
import type { KnownFiles, KnownSession } from './reading/known-files.js';
import { describeFile, type LogFile, listLogFiles } from './reading/log-files.js';

/** What a survey works with. */
export interface SurveyOptions {
  importers: Importer[];
  known: KnownFiles;
  report: ImportReport;
  /** Whether a session that the user has removed stays so. Otherwise its file counts as changed. */
  keepsRemoved: boolean;
  signal?: AbortSignal;
}

/** Opening a file is mostly waiting. */
const FILES_AT_ONCE = 8;

/** Finds the sessions in files and folders, and opens only the files that have changed since they were imported. */
export class Survey {
  /** The sessions of the files that were opened. */
  readonly found: FoundSession[] = [];
  /** The sessions of the other files. */
  readonly unchanged: (KnownSession & { path: string })[] = [];
  readonly #options: SurveyOptions;
  readonly #seenPaths = new Set<string>();

  constructor(options: SurveyOptions) {
    this.#options = options;
  }

  /** How many sessions there are. */
  get size(): number {
    return this.found.length + this.unchanged.length;
  }

  /** Adds a file that the user has named, which is always opened, and the folders that go with it. */
  async addNamedFile(path: string): Promise<void> {
    const { importers, report } = this.#options;
    const found = await findSessionsInFile(importers, describeFile(path), report.passOver);
    this.#seenPaths.add(path);
    for (const source of found) this.found.push(source);

    const folders = found.map(({ session }) => session.relatedFolder).filter((folder) => folder !== undefined);
    for (const folder of new Set(folders)) await this.add(folder);
  }

  /** Adds the logs in a folder or a file, which need not exist. It goes on past a file that fails. */
  async add(path: string): Promise<void> {
    const toOpen: LogFile[] = [];
    for (const file of await listLogFiles(path, this.#options.report.passOver)) {
      // One home may lie within another.
      if (this.#seenPaths.has(file.path)) continue;
      this.#seenPaths.add(file.path);

      const known = this.#knownSessions(file);
      if (!known) toOpen.push(file);
      for (const { id, depth } of known ?? []) this.unchanged.push({ id, depth, path: file.path });
    }
    await this.#openAll(toOpen);
  }

  async #openAll(files: LogFile[]): Promise<void> {
    for (let start = 0; start < files.length; start += FILES_AT_ONCE) {
      this.#options.signal?.throwIfAborted();
      const lists = await Promise.all(files.slice(start, start + FILES_AT_ONCE).map((file) => this.#open(file)));
      for (const source of lists.flat()) this.found.push(source);
    }
  }

  /** Gives undefined if the file has to be opened. */
  #knownSessions(file: LogFile): KnownSession[] | undefined {
    const { known, keepsRemoved } = this.#options;
    const sessions = known.sessionsIfUnchanged(file);
    const bringsBack = !keepsRemoved && sessions?.some(({ id }) => known.isRemoved(id));
    return bringsBack ? undefined : sessions;
  }

  async #open(file: LogFile): Promise<FoundSession[]> {
    const { importers, known, report } = this.#options;
    try {
      const found = await findSessionsInFile(importers, file, report.passOver);
      if (found.length === 0 && !report.faults.has(file.path)) known.add(file, []);
      return found;
    } catch (error) {
      report.passOver(file.path, error);
      return [];
    }
  }
}
