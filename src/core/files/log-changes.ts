import { MAX_FILE_BYTES } from '../../events/file-states.js';
import {
  type ChangeCause,
  type FileChange,
  type FileState,
  type KeptFile,
  MAX_FILE_BLOBS,
  type StoredContent,
} from '../../events/vocabulary/files.js';
import type { EventOf } from '../../events/vocabulary.js';
import { sha256 } from '../../platform/hash.js';
import { makeDelta } from '../../workspace/delta.js';
import type { LogWriter } from '../log/log-writer.js';
import { isContentLeftOut } from './left-out.js';
import { joinBlobs } from './read-content.js';

/** A regular file with its content at hand. */
export interface LoadedFile {
  type: 'file';
  mode: number;
  content: Buffer;
}

/** What is at a path, before the log has it. */
export type FileVersion = LoadedFile | Exclude<FileState, KeptFile>;

/** A change before the log has it. */
export interface NewChange {
  path: string;
  before: FileVersion;
  after: FileVersion;
}

/** A smaller file is kept whole, because to name a delta would cost about as much. */
const MIN_BYTES_FOR_DELTA = 2048;
/** A smaller file would gain little, and a larger one would hold up its step. */
const GZIPPED_BYTES = { min: 1024, max: 2 ** 20 };

/**
 * Stages one `files/changed` event, with the content that the log lacks. A file that is too large, or that holds a
 * key, is logged as unkept. For an undo or a merge, commit before touching a file, and log `files/applied` afterwards.
 */
export async function logChanges(
  log: LogWriter,
  cause: ChangeCause,
  newChanges: NewChange[],
): Promise<EventOf<'files/changed'>> {
  const keeper = new ContentKeeper(log);
  const changes: FileChange[] = [];
  for (const change of newChanges) changes.push(await keeper.keepChange(change));

  // A blob belongs to the next event, so nothing may be awaited from here on.
  for (const blob of keeper.newBlobs.values()) log.blob(blob);
  return log.append({ type: 'files/changed', source: 'core', data: { cause, changes } });
}

/** A version of a file that the log has, on which a delta can build. */
interface Base extends StoredContent {
  content: Buffer;
}

/** Turns content into blobs for one event. */
class ContentKeeper {
  readonly newBlobs = new Map<string, Buffer>();
  readonly #log: LogWriter;

  constructor(log: LogWriter) {
    this.#log = log;
  }

  async keepChange(change: NewChange): Promise<FileChange> {
    const { path } = change;
    const before = await this.#keep(change.before, await this.#lastStored(path));
    const oldContent = change.before.type === 'file' ? change.before.content : undefined;
    return { path, before, after: await this.#keep(change.after, before, oldContent) };
  }

  /**
   * Nothing can build on content that the store lacks. Nor on content that an import left out: if the store has it,
   * it is another session's, and goes when that session is removed.
   */
  async #lastStored(path: string): Promise<KeptFile | undefined> {
    const { latest, latestEvents } = this.#log.state.files;
    const last = latest.get(path);
    const event = latestEvents.get(path);
    if (last?.type !== 'file' || !event || (await isContentLeftOut(this.#log.store, event))) return undefined;
    const blobs = await Promise.all(last.blobs.map((hash) => this.#log.store.blob(hash)));
    return blobs.includes(undefined) ? undefined : last;
  }

  async #keep(version: FileVersion, previous?: FileState, previousContent?: Buffer): Promise<FileState> {
    if (version.type === 'link' && this.#log.holdsKey(version.target)) return { type: 'unkept', reason: 'holds-key' };
    if (version.type !== 'file') return version;

    const { mode, content } = version;
    if (content.length > MAX_FILE_BYTES) return { type: 'unkept', reason: 'too-large' };
    if (this.#log.holdsKey(content)) return { type: 'unkept', reason: 'holds-key' };

    const file = { type: 'file', mode, sha256: sha256(content), bytes: content.length } as const;
    if (previous?.type === 'file') {
      const stored = await this.#buildOn(previous, previousContent, { ...file, content });
      if (stored) return { ...file, ...stored };
    }
    return { ...file, ...this.#keepWhole(content, file.sha256) };
  }

  #keepWhole(content: Buffer, hash: string): StoredContent {
    const gzipped = gzipIfSmaller(content);
    if (gzipped && !this.#log.holdsKey(gzipped)) return { blobs: [this.#addBlob(gzipped)], gzip: true };
    return { blobs: [this.#addBlob(content, hash)] };
  }

  #addBlob(bytes: Buffer, hash = sha256(bytes)): string {
    this.newBlobs.set(hash, bytes);
    return hash;
  }

  /** Gives the blobs of a file in terms of its previous version, unless that saves too little. */
  async #buildOn(
    previous: KeptFile,
    previousContent: Buffer | undefined,
    next: { sha256: string; content: Buffer },
  ): Promise<StoredContent | undefined> {
    if (previous.sha256 === next.sha256) return { blobs: previous.blobs, gzip: previous.gzip };
    if (!previousContent || next.content.length < MIN_BYTES_FOR_DELTA) return undefined;

    const isFull = previous.blobs.length === MAX_FILE_BLOBS;
    const base = isFull ? await this.#wholeFileOf(previous) : { ...previous, content: previousContent };
    if (!base) return undefined;

    const delta = makeDelta(base.content, next.content);
    if (delta.length > next.content.length / 2 || this.#log.holdsKey(delta)) return undefined;
    return { blobs: [...base.blobs, this.#addBlob(delta)], gzip: base.gzip };
  }

  /** A chain that is full starts again from its first blob, with one delta for all that has changed since. */
  async #wholeFileOf(file: KeptFile): Promise<Base | undefined> {
    const stored = { blobs: file.blobs.slice(0, 1), gzip: file.gzip };
    const content = await joinBlobs(this.#log.store, stored).catch(() => undefined);
    return content && { ...stored, content };
  }
}

function gzipIfSmaller(content: Buffer): Buffer | undefined {
  if (content.length < GZIPPED_BYTES.min || content.length > GZIPPED_BYTES.max) return undefined;
  const gzipped = process.getBuiltinModule('node:zlib').gzipSync(content);
  return gzipped.length < content.length ? gzipped : undefined;
}
