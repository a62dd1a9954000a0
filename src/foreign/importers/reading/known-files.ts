import { sha256 } from '../../../platform/hash.js';
import { readVersion } from '../../../platform/version.js';
import type { Importer } from '../../../seams/importer.js';
import type { ImportedFile, Store } from '../../../seams/store.js';
import { hasLinesName, type LogFile } from './log-files.js';

/** A kill loses at most this many notes, and their files are then only read once more. */
const NOTES_PER_WRITE = 32;

/** An imported session, and how many ancestors it has. */
export type KnownSession = ImportedFile['sessions'][number];

/** What the store remembers of earlier imports: which files they read to the end, and which sessions those gave. */
export class KnownFiles {
  readonly #store: Store;
  readonly #files: Map<string, ImportedFile>;
  readonly #depths = new Map<string, number>();
  readonly #storedSessions: Set<string>;
  /** Stands for all that decides whether a file is recognised as a log. */
  readonly #recognisers: string;
  #unsaved: ImportedFile[] = [];

  private constructor(store: Store, importers: Importer[], files: ImportedFile[], storedSessions: string[]) {
    this.#store = store;
    this.#files = new Map(files.map((file) => [file.pathHash, file]));
    this.#storedSessions = new Set(storedSessions);
    this.#recognisers = [readVersion(), ...importers.map(({ name }) => name)].join(' ');
    for (const { id, depth } of files.flatMap(({ sessions }) => sessions)) this.#depths.set(id, depth);
  }

  /** In a store that keeps no such notes, no file is ever known. */
  static async load(store: Store, importers: Importer[]): Promise<KnownFiles> {
    const files = (await store.importedFiles?.()) ?? [];
    const storedSessions = (await store.listIds?.()) ?? (await store.list()).map(({ id }) => id);
    return new KnownFiles(store, importers, files, storedSessions);
  }

  /** Gives the sessions of a file that has not changed since it was imported, and undefined for any other file. */
  sessionsIfUnchanged(file: LogFile): KnownSession[] | undefined {
    const known = this.#files.get(sha256(file.path));
    return known && known.stamp === this.#stamp(file, known.sessions) ? known.sessions : undefined;
  }

  /** Whether a log that should only grow is smaller than when it was imported. */
  hasShrunk({ path, bytes }: LogFile): boolean {
    return hasLinesName(path) && bytes < (this.#files.get(sha256(path))?.bytes ?? 0);
  }

  depthOf(session: string): number | undefined {
    return this.#depths.get(session);
  }

  isStored(session: string): boolean {
    return this.#storedSessions.has(session);
  }

  /** Whether a session was imported once, and is no longer in the store. */
  isRemoved(session: string): boolean {
    return this.#depths.has(session) && !this.isStored(session);
  }

  /** Notes that a file has been read to its end. */
  add(file: LogFile, sessions: KnownSession[]): void {
    this.#unsaved.push({
      pathHash: sha256(file.path),
      bytes: file.bytes,
      stamp: this.#stamp(file, sessions),
      sessions,
    });
  }

  /** Saves the notes if enough have gathered. */
  async saveIfDue(): Promise<void> {
    if (this.#unsaved.length >= NOTES_PER_WRITE) await this.save();
  }

  async save(): Promise<void> {
    const files = this.#unsaved;
    this.#unsaved = [];
    if (files.length > 0 && !this.#store.readOnly) await this.#store.noteImportedFiles?.(files);
  }

  /** A file in which nothing was found is looked at again by a new release, and by a new importer. */
  #stamp(file: LogFile, sessions: KnownSession[]): string {
    return sessions.length > 0 ? file.stamp : `${file.stamp} ${this.#recognisers}`;
  }
}
