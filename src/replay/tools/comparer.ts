import { isUtf8 } from 'node:buffer';
import { type Change, diffTexts } from '../../archive/difference.js';
import { readBlob } from '../../core/log/read-log.js';
import { imagesOf } from '../../events/content.js';
import { ownText } from '../../events/image-notes.js';
import { shortHash } from '../../events/texts.js';
import type { FileState } from '../../events/vocabulary/files.js';
import type { EventOf } from '../../events/vocabulary.js';
import { sha256 } from '../../platform/hash.js';
import type { Secrets } from '../../platform/secrets.js';
import type { LogSource } from '../../seams/store.js';
import { readBelow } from '../../workspace/disk.js';
import type { Version } from '../../workspace/version.js';
import { type Divergence, formatChange } from '../divergence.js';
import { moveFolder } from './masks.js';
import { type ContentSources, findContent } from './recorded-files.js';
import type { RecordedCall } from './recorded-work.js';

const NO_CONTENT = 'The log has only the hash of this file. For a diff and for masks, export the session with --files.';

/** A file whose content may be unknown. */
type ComparedFile = Exclude<Version, { type: 'file' }> | { type: 'file'; mode: number; hash: string; content?: Buffer };

interface Compared {
  /** The copy that the calls run in. */
  copy: string;
  recorded: ContentSources;
  /** The logs of the sessions that run the calls. */
  todaysLogs: LogSource;
  mask(text: string): string;
  secrets: Secrets;
}

/** Compares what a call does today with what it did in the recording. */
export class Comparer {
  readonly #compared: Compared;

  constructor(compared: Compared) {
    this.#compared = compared;
  }

  /** Gives a text of today as it would be in the recorded workspace. */
  asRecorded(text: string, { configured }: RecordedCall): string {
    return moveFolder(text, this.#compared.copy, configured.settings.cwd);
  }

  async compareResult(call: RecordedCall, result: EventOf<'tool/result'>): Promise<Divergence | undefined> {
    const { recorded, todaysLogs, mask } = this.#compared;
    const before = mask(await describeResult(recorded.logs, call.result));
    const after = mask(this.asRecorded(await describeResult(todaysLogs, result), call));
    if (before === after && call.result.data.outcome === result.data.outcome) return undefined;

    const label = `result of ${call.call.name}`;
    const diff =
      before === after ? `-${call.result.data.outcome}\n+${result.data.outcome}` : await diffTexts(before, after);
    return toDivergence(call, { kind: 'changed', label, source: result.source, diff });
  }

  /** Compares a file of the copy with a recorded state. Nothing is known of an `unkept` one, so any file matches it. */
  async compareFile(call: RecordedCall, path: string, state: FileState): Promise<Divergence | undefined> {
    if (state.type === 'unkept') return undefined;

    const today = this.#readFile(call, path);
    const expected: ComparedFile = state.type === 'file' ? { ...state, hash: state.sha256 } : state;
    if (describeByHash(expected) === describeByHash(today)) return undefined;

    if (expected.type === 'file' && state.type === 'file') {
      expected.content = await findContent(this.#compared.recorded, path, state);
    }
    const diff = await this.#diffFiles(expected, today);
    if (diff === undefined) return undefined;
    return {
      ...toDivergence(call, { kind: kindOf(expected, today), label: path, source: call.result.source, diff }),
      path,
    };
  }

  #readFile(call: RecordedCall, path: string): ComparedFile {
    const file = readBelow(this.#compared.copy, path);
    if (file.type === 'unkept') return { type: 'file', mode: 0, hash: file.reason };
    if (file.type === 'link') return { type: 'link', target: this.asRecorded(file.target, call) };
    if (file.type === 'absent') return file;

    const content = isUtf8(file.content) ? Buffer.from(this.asRecorded(file.content.toString(), call)) : file.content;
    return { ...file, content, hash: sha256(content) };
  }

  /** Gives nothing if the files differ only where they are masked. */
  async #diffFiles(expected: ComparedFile, today: ComparedFile): Promise<string | undefined> {
    const { mask, secrets } = this.#compared;
    const before = describeByText(expected);
    const after = describeByText(today);
    if (before === undefined || after === undefined) {
      const diff = `-${describeByHash(expected)}\n+${describeByHash(today)}`;
      return expected.type === 'file' && !expected.content ? `${diff}\n ${NO_CONTENT}` : diff;
    }

    const isSame = expected.type === today.type && mask(before) === mask(after);
    return isSame ? undefined : diffTexts(mask(before), mask(secrets.mask(after)));
  }
}

function toDivergence({ session, request, call }: RecordedCall, change: Omit<Change, 'seq'>): Divergence {
  const { source } = change;
  const diff = formatChange(change);
  return { session, request, source, diff, changes: [change], call: { id: call.id, tool: call.name } };
}

/** How much of an output is shown depends on the room in the window, so it is the whole output that is compared. */
async function describeResult(logs: LogSource, { session, data }: EventOf<'tool/result'>): Promise<string> {
  const prefix = data.outcome === 'ok' ? '' : 'Error: ';
  const text = data.whole ? prefix + Buffer.from(await readBlob(logs, session, data.whole)) : ownText(data.content);
  return [text, ...imagesOf(data.content).map(({ blob }) => `[image ${shortHash(blob.sha256)}]`)].join('\n');
}

function kindOf(expected: ComparedFile, today: ComparedFile): Change['kind'] {
  if (expected.type === 'absent') return 'added';
  return today.type === 'absent' ? 'removed' : 'changed';
}

/** The other permissions depend on each machine's umask. */
const markOfMode = (mode: number) => (mode & 0o100 ? '[executable]\n' : '');

function describeByHash(file: ComparedFile): string {
  if (file.type === 'absent') return '[no file]';
  if (file.type === 'link') return `[link to ${file.target}]`;
  return `${markOfMode(file.mode).trim()}[content ${file.hash}]`;
}

function describeByText(file: ComparedFile): string | undefined {
  if (file.type !== 'file') return describeByHash(file);
  return file.content && isUtf8(file.content) ? markOfMode(file.mode) + file.content : undefined;
}
