import * as z from 'zod';
import type { EventPlace } from '../../core/files/left-out.js';
import { describeIssues, VerbatimError } from '../../events/errors.js';
import { asCount, asObject, type JsonObject, valueToText } from '../../events/fields.js';
import { parseObject } from '../../events/json.js';
import { chainText, EMPTY_HEAD, type EventRecord, type Head } from '../../events/record.js';
import { sha256 } from '../../platform/hash.js';
import { EXPORT_FORMAT } from './export.js';

/** An export whose lines are well formed, complete and chained. What the events mean has not been checked yet. */
export interface ParsedExport {
  /** The sessions that were exported. Any other in `records` is only inherited by these. */
  sessions: string[];
  records: Map<string, EventRecord[]>;
  blobs: Map<string, Uint8Array>;
  /** Present if it holds the content of changed files, for all events but those in `lacking`. */
  files?: { lacking: EventPlace[] };
  /** The line of each record, in the order of the file. */
  lineNumbers: Map<EventRecord, number>;
  lastLineNumber: number;
}

interface Line {
  number: number;
  text: string;
}

/** An event wraps JSON that came from outside, so a line may be deeper than the limit on that. */
const MAX_LEVELS = 1000;

/** The error by which an export is refused. */
export function badExport(fileName: string, lineNumber: number, reason: string): VerbatimError {
  return new VerbatimError('bad_export', `${fileName}, line ${lineNumber}: ${reason}. Nothing was imported.`);
}

/** Parses the text of an export, or throws at the first line that is wrong. `fileName` is for the error. */
export function parseExport(fileName: string, text: string): ParsedExport {
  const lines = text.split('\n').map((line, index) => ({ number: index + 1, text: line }));
  return new ExportParser(fileName).parse(lines.filter((line) => line.text.trim() !== ''));
}

/** Finds an event among the records of one session, which begin after 1 if the session is a fork. */
export function recordAt(records: EventRecord[] | undefined, seq: number): EventRecord | undefined {
  const first = records?.[0];
  return first && records[seq - first.seq];
}

/** The schemas are made on first use, so that start-up does not pay for them. */
function lineSchemas() {
  const id = z.string().regex(/^[0-9a-z]{1,64}$/);
  const sessions = z.array(id).min(1);
  const files = z.strictObject({ lacking: z.array(z.strictObject({ session: id, seq: z.int() })) });
  return {
    header: z.strictObject({ format: z.string(), version: z.int(), sessions }),
    event: z.strictObject({
      session: id,
      seq: z.int(),
      time: z.iso.datetime(),
      type: z.string(),
      source: z.string(),
      hash: z.string(),
      data: z.unknown(),
    }),
    blob: z.strictObject({ blob: z.string(), base64: z.string() }),
    end: z.strictObject({ end: z.strictObject({ sessions, heads: z.record(id, z.int()), files: files.optional() }) }),
  };
}

class ExportParser {
  readonly #fileName: string;
  readonly #schemas = lineSchemas();
  readonly #records = new Map<string, EventRecord[]>();
  readonly #blobs = new Map<string, Uint8Array>();
  readonly #lineNumbers = new Map<EventRecord, number>();
  #end: z.infer<ReturnType<typeof lineSchemas>['end']>['end'] | undefined;
  #lineNumber = 1;

  constructor(fileName: string) {
    this.#fileName = fileName;
  }

  parse([header = { number: 1, text: '' }, ...lines]: Line[]): ParsedExport {
    const sessions = this.#readHeader(header);
    for (const line of lines) this.#readLine(line);
    this.#checkComplete(sessions, header);
    return {
      sessions,
      records: this.#records,
      blobs: this.#blobs,
      files: this.#end?.files,
      lineNumbers: this.#lineNumbers,
      lastLineNumber: this.#lineNumber,
    };
  }

  #readHeader({ number, text }: Line): string[] {
    this.#lineNumber = number;
    const header = parseObject(text);
    if (header?.format !== EXPORT_FORMAT.format) throw this.#refusal('this is not a JSON Lines export of Verbatim');
    if (header.version !== EXPORT_FORMAT.version) {
      throw this.#refusal(`it has version ${valueToText(header.version)}, which this Verbatim does not read`);
    }
    return this.#validate(this.#schemas.header, header).sessions;
  }

  #readLine({ number, text }: Line): void {
    this.#lineNumber = number;
    if (this.#end) throw this.#refusal('it comes after the end of the export');

    const value = this.#parseJson(text);
    if ('end' in value) this.#end = this.#validate(this.#schemas.end, value).end;
    else if ('blob' in value) this.#addBlob(value);
    else this.#addEvent(value);
  }

  #parseJson(text: string): JsonObject {
    const value = parseObject(text, MAX_LEVELS);
    if (value) return value;
    if (parseObject(text, Infinity)) throw this.#refusal(`it is nested more than ${MAX_LEVELS} levels deep`);
    throw this.#refusal('it is not a whole JSON object, so the file is cut short or damaged');
  }

  #addBlob(value: JsonObject): void {
    const { blob, base64 } = this.#validate(this.#schemas.blob, value);
    const bytes = Buffer.from(base64, 'base64');
    if (sha256(bytes) !== blob) throw this.#refusal('the blob does not match its hash');
    this.#blobs.set(blob, bytes);
  }

  #addEvent(value: JsonObject): void {
    const { data, ...envelope } = this.#validate(this.#schemas.event, value);
    const record = { ...envelope, data: JSON.stringify(data ?? null) };
    const records = this.#records.get(record.session) ?? [];

    const previous = records.at(-1) ?? this.#findOrigin(data);
    if (record.seq !== previous.seq + 1) {
      throw this.#refusal(
        `event ${record.seq} cannot follow event ${previous.seq}, so a line is missing or out of place`,
      );
    }
    if (sha256(chainText(previous.hash, record)) !== record.hash) {
      throw this.#refusal(`event ${record.seq} does not match its hash, so it has been changed`);
    }

    records.push(record);
    this.#records.set(record.session, records);
    this.#lineNumbers.set(record, this.#lineNumber);
  }

  /** What a session's first event follows: an event of its origin if it is a fork, and otherwise nothing. */
  #findOrigin(firstEventData: unknown): Head {
    const { session, seq } = asObject(asObject(firstEventData).origin);
    const originRecords = typeof session === 'string' ? this.#records.get(session) : undefined;
    return recordAt(originRecords, asCount(seq) ?? 0) ?? EMPTY_HEAD;
  }

  /** The chain cannot show that a log has lost its last events, so the end line lists where each log ends. */
  #checkComplete(sessions: string[], header: Line): void {
    if (!this.#end) throw this.#refusal('the file stops here, before the end of the export');

    const heads = Object.fromEntries([...this.#records].map(([session, records]) => [session, records.at(-1)?.seq]));
    if (JSON.stringify(heads) !== JSON.stringify(this.#end.heads)) {
      throw this.#refusal('the events before it are not those that it lists, so a line is missing');
    }

    const isSameList = sessions.join() === this.#end.sessions.join();
    if (!isSameList || !sessions.every((session) => this.#records.has(session))) {
      throw badExport(this.#fileName, header.number, 'its sessions are not those of the file');
    }
  }

  #validate<T>(schema: z.ZodType<T>, value: unknown): T {
    const { data, error } = schema.safeParse(value);
    if (error) throw this.#refusal(describeIssues(error.issues));
    return data;
  }

  #refusal(reason: string): VerbatimError {
    return badExport(this.#fileName, this.#lineNumber, reason);
  }
}
