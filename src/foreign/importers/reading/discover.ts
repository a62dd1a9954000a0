import { closeSync, openSync, readSync } from 'node:fs';
import type { ForeignFile, ForeignSession, Importer } from '../../../seams/importer.js';
import { FirstRecords } from './first-records.js';
import { hasLinesName, type LogFile, type OnPassedOver } from './log-files.js';

const HEAD_BYTES = 4096;

/** Matches the start of a JSON object, or Zstandard's magic number as it reads when decoded as UTF-8. */
const STARTS_LIKE_JSON_LINES = /^(\s*\{|\(\ufffd\/)/;

/** A session that an importer has found. */
export interface FoundSession {
  importer: Importer;
  file: LogFile;
  sessionsInFile: number;
  session: ForeignSession;
}

/** Reads the start of a file as text. */
export function readHead(path: string): string {
  const file = openSync(path, 'r');
  try {
    const buffer = Buffer.alloc(HEAD_BYTES);
    return new TextDecoder().decode(buffer.subarray(0, readSync(file, buffer)));
  } finally {
    closeSync(file);
  }
}

/** Returns the sessions that the first importer to recognise a file finds in it, or none if the file is not a log. */
export async function findSessionsInFile(
  importers: Importer[],
  logFile: LogFile,
  onPassedOver: OnPassedOver,
): Promise<FoundSession[]> {
  const { path, bytes } = logFile;
  const head = readHead(path);
  const firstRecords = new FirstRecords(path);
  const file: ForeignFile = {
    path,
    bytes,
    head,
    async *firstRecords() {
      if (STARTS_LIKE_JSON_LINES.test(head)) yield* firstRecords.read();
    },
    reportDamage: (reason) => onPassedOver(path, reason),
  };

  try {
    for (const importer of importers.toSorted((a, b) => (a.order ?? 0) - (b.order ?? 0))) {
      const sessions = await importer.findSessions(file);
      if (!sessions) continue;
      return sessions.map((session) => ({ importer, file: logFile, sessionsInFile: sessions.length, session }));
    }
  } finally {
    await firstRecords.close();
  }

  if (firstRecords.damagedLines > 0 && hasLinesName(path)) {
    file.reportDamage('it has damaged lines, and no whole one tells its format.');
  }
  return [];
}
