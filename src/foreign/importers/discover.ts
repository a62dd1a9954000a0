import { open } from 'node:fs/promises';
import type { ForeignFile, ForeignSession, Importer } from '../../seams/importer.js';
import { FirstRecords } from './first-records.js';
import { hasHomes } from './homes.js';
import { hasLinesName, type LogFile, type OnPassedOver } from './log-files.js';

const HEAD_BYTES = 4096;

/** Matches the start of a JSON object, or Zstandard's magic number as it reads when decoded as UTF-8. */
const STARTS_LIKE_JSON_LINES = /^(\s*\{|\(\ufffd\/)/;

/** A session that an importer has found. */
export interface FoundSession {
  /** The name of the importer. */
  program: string;
  file: LogFile;
  /** Whether the importer promises that the session holds nothing new while its file stays the same. */
  followsFile: boolean;
  sessionsInFile: number;
  session: ForeignSession;
}

/** Reads the start of a file as text. */
export async function readHead(path: string): Promise<string> {
  const file = await open(path);
  try {
    const { buffer, bytesRead } = await file.read(Buffer.alloc(HEAD_BYTES));
    return new TextDecoder().decode(buffer.subarray(0, bytesRead));
  } finally {
    await file.close();
  }
}

/** Returns the sessions that the first importer to recognise a file finds in it, or none if the file is not a log. */
export async function findSessionsInFile(
  importers: Importer[],
  logFile: LogFile,
  onPassedOver: OnPassedOver,
): Promise<FoundSession[]> {
  const { path, bytes } = logFile;
  const head = await readHead(path);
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
      const common = { program: importer.name, file: logFile, followsFile: hasHomes(importer) };
      return sessions.map((session) => ({ ...common, sessionsInFile: sessions.length, session }));
    }
  } finally {
    await firstRecords.close();
  }

  if (firstRecords.damagedLines > 0 && hasLinesName(path)) {
    file.reportDamage('it has damaged lines, and no whole one tells its format.');
  }
  return [];
}
