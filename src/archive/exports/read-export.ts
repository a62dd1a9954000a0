import type { EventPlace } from '../../core/files/left-out.js';
import { referencedBlobs } from '../../events/blobs.js';
import { fileBlobs } from '../../events/file-states.js';
import { type EventRecord, parseRecord } from '../../events/record.js';
import type { Event } from '../../events/vocabulary.js';
import type { BlobRecord, LogSource } from '../../seams/store.js';
import { checkSession, type Damage, type RequestCheck } from '../verify.js';
import { badExport, type ParsedExport, parseExport, recordAt } from './parse-export.js';

/** An export that has passed every check. It can be read like a store. */
export interface CheckedExport extends LogSource {
  /** The sessions that were exported. Any other in `logs` is only inherited by these. */
  sessions: string[];
  logs: Map<string, ExportedLog>;
}

/** The events that one session has of its own, and what they refer to. */
export interface ExportedLog {
  records: EventRecord[];
  blobs: BlobRecord[];
  files: ExportedFiles[];
}

/** An event that has kept files, with their blobs if the export holds them. */
export interface ExportedFiles {
  event: EventPlace;
  content: BlobRecord[] | undefined;
}

type IsLeftOut = (event: EventPlace) => boolean;

/** Why an export is refused, and the event to blame if one is. */
interface Fault {
  reason: string;
  record: EventRecord | undefined;
}

/** Checks the whole text of an export before anything is done with it. `fileName` is for the errors. */
export async function readExport(fileName: string, text: string): Promise<CheckedExport> {
  const parsed = parseExport(fileName, text);
  const source = asLogSource(parsed);
  const isLeftOut = findLeftOut(parsed);

  const fault = await findFault(parsed, source, isLeftOut);
  if (fault) {
    const lineNumber = fault.record && parsed.lineNumbers.get(fault.record);
    throw badExport(fileName, lineNumber ?? parsed.lastLineNumber, fault.reason);
  }

  const logs: CheckedExport['logs'] = new Map();
  for (const [session, records] of parsed.records) {
    const events = records.map(parseRecord);
    const blobs = events.flatMap((event) => blobRows(parsed, event, hashesOf(referencedBlobs(event))));
    logs.set(session, { records, blobs, files: events.flatMap((event) => filesOf(parsed, event, isLeftOut)) });
  }
  return { ...source, sessions: parsed.sessions, logs };
}

/** Lets records and blobs that are in memory be read like a store. */
export function asLogSource({ records, blobs }: Pick<ParsedExport, 'records' | 'blobs'>): LogSource {
  return {
    head: async (session) => records.get(session)?.at(-1),
    async read(session, after, limit) {
      const log = records.get(session) ?? [];
      const firstSeq = log[0]?.seq ?? 1;
      const start = Math.max(0, after + 1 - firstSeq);
      return log.slice(start, start + limit);
    },
    blob: async (hash) => blobs.get(hash),
  };
}

function findLeftOut({ files }: ParsedExport): IsLeftOut {
  const nameOf = ({ session, seq }: EventPlace) => `${session} ${seq}`;
  const lacking = new Set(files?.lacking.map(nameOf));
  return (event) => !files || lacking.has(nameOf(event));
}

/** The chain is whole by now, so what is left to find is a forgery, or a blob that has been taken out. */
async function findFault(parsed: ParsedExport, source: LogSource, isLeftOut: IsLeftOut): Promise<Fault | undefined> {
  let wrongRequest: RequestCheck | undefined;
  for (const session of parsed.records.keys()) {
    const { damage, requests } = await checkSession(source, session, isLeftOut);
    if (damage[0]) {
      const reason = damage[0].message.replace(/\.$/, '');
      return { reason, record: damagedRecord(parsed, session, damage[0]) };
    }
    wrongRequest ??= requests.find(({ ok }) => ok === false);
  }

  if (!wrongRequest) return undefined;
  const reason = `request ${wrongRequest.n} does not rebuild to the bytes that were sent`;
  return { reason, record: requestRecord(parsed, wrongRequest) };
}

function damagedRecord(parsed: ParsedExport, session: string, { blob, seq, file }: Damage): EventRecord | undefined {
  if (file) return recordAt(parsed.records.get(file.session), file.seq);
  if (blob) return [...parsed.lineNumbers.keys()].find(({ data }) => data.includes(blob));
  return seq === undefined ? undefined : recordAt(parsed.records.get(session), seq);
}

function requestRecord(parsed: ParsedExport, { session, n }: RequestCheck): EventRecord | undefined {
  return parsed.records.get(session)?.find(({ type, data }) => type === 'request/sent' && JSON.parse(data).n === n);
}

function filesOf(parsed: ParsedExport, event: Event, isLeftOut: IsLeftOut): ExportedFiles[] {
  const hashes = fileBlobs(event);
  if (hashes.length === 0) return [];
  return [{ event, content: isLeftOut(event) ? undefined : blobRows(parsed, event, hashes) }];
}

const hashesOf = (refs: { sha256: string }[]) => refs.map(({ sha256 }) => sha256);

function blobRows({ blobs }: ParsedExport, { seq }: Event, hashes: string[]): BlobRecord[] {
  return hashes.map((sha256) => ({ sha256, seq, bytes: blobs.get(sha256) ?? new Uint8Array() }));
}
