import { type EventPlace, isContentLeftOut } from '../../core/files/left-out.js';
import { foldLog, readBlob } from '../../core/log/read-log.js';
import { referencedBlobs } from '../../events/blobs.js';
import { VerbatimError } from '../../events/errors.js';
import { fileBlobs } from '../../events/file-states.js';
import type { EventRecord } from '../../events/record.js';
import type { Event } from '../../events/vocabulary.js';
import type { LogSource } from '../../seams/store.js';

/** How an export's first line names its format. `docs/log.md` describes the lines. */
export const EXPORT_FORMAT = { format: 'verbatim-export', version: 1 } as const;

/** An export is one string, and Node's strings can be hardly longer than this. */
export const MAX_EXPORT_MIB = 500;

/**
 * Writes sessions as JSON Lines: a header, the events with all that they inherit, their blobs, and an end line.
 * The model may never have seen the files that changed, so their content goes in only with `files`.
 */
export async function exportSessions(store: LogSource, sessions: string[], { files = false } = {}): Promise<string> {
  const writer = new ExportWriter(store, sessions, files);
  for (const session of sessions) {
    await foldLog(store, session, { visit: (event, _state, record) => writer.addEvent(event, record) });
  }
  return writer.finish();
}

class ExportWriter {
  readonly #store: LogSource;
  readonly #sessions: string[];
  readonly #withFiles: boolean;
  readonly #lines: string[] = [];
  readonly #heads = new Map<string, number>();
  /** The hash of each blob, and a session that refers to it. */
  readonly #blobs = new Map<string, string>();
  /** The events whose files the store never got. */
  readonly #lacking: EventPlace[] = [];
  #bytes = 0;

  constructor(store: LogSource, sessions: string[], withFiles: boolean) {
    this.#store = store;
    this.#sessions = sessions;
    this.#withFiles = withFiles;
    this.#addLine(JSON.stringify({ ...EXPORT_FORMAT, sessions }));
  }

  async addEvent(event: Event, record: EventRecord): Promise<void> {
    // Several forks may inherit the same events.
    const isWritten = event.seq <= (this.#heads.get(event.session) ?? 0);
    if (isWritten) return;

    this.#heads.set(event.session, event.seq);
    this.#addLine(eventLine(record));
    for (const { sha256 } of referencedBlobs(event)) this.#blobs.set(sha256, event.session);
    if (this.#withFiles) await this.#addFiles(event);
  }

  async finish(): Promise<string> {
    for (const [sha256, session] of this.#blobs) {
      const bytes = await readBlob(this.#store, session, { sha256 });
      this.#addLine(JSON.stringify({ blob: sha256, base64: Buffer.from(bytes).toString('base64') }));
    }

    const files = this.#withFiles ? { lacking: this.#lacking } : undefined;
    this.#addLine(JSON.stringify({ end: { sessions: this.#sessions, heads: Object.fromEntries(this.#heads), files } }));
    return `${this.#lines.join('\n')}\n`;
  }

  async #addFiles(event: Event): Promise<void> {
    const hashes = fileBlobs(event);
    if (hashes.length === 0) return;

    const { session, seq } = event;
    if (await isContentLeftOut(this.#store, event)) this.#lacking.push({ session, seq });
    else for (const hash of hashes) this.#blobs.set(hash, session);
  }

  #addLine(line: string): void {
    this.#lines.push(line);
    if (!this.#withFiles) return;

    this.#bytes += Buffer.byteLength(line) + 1;
    if (this.#bytes > MAX_EXPORT_MIB * 2 ** 20) {
      const problem = `With its files, the export is larger than the ${MAX_EXPORT_MIB} MiB that an import takes.`;
      throw new VerbatimError(
        'unavailable',
        `${problem} Export it without them, and save "changes --patch" beside it.`,
      );
    }
  }
}

/** The data goes in as the text that was stored, because the hash is of that text. */
function eventLine({ session, seq, time, type, source, hash, data }: EventRecord): string {
  const envelope = JSON.stringify({ session, seq, time, type, source, hash });
  const withoutClosingBrace = envelope.slice(0, -1);
  return `${withoutClosingBrace},"data":${data}}`;
}
