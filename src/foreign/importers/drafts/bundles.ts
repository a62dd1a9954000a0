import { availableParallelism } from 'node:os';
import { BUILT_IN_IMPORTERS } from '../built-in.js';
import type { PlannedSession } from '../import-plan.js';
import { hasLinesName } from '../reading/log-files.js';

/** The thread has its own code to compile, which pays only with this much to read. */
const MIN_TOTAL_BYTES = 32 * 2 ** 20;
/** A draft is held in memory whole. A longer log is stored piece by piece, as it is read. */
const MAX_LOG_BYTES = 8 * 2 ** 20;
/** A bundle is closed at this size. It is stored in one transaction, which must not hold up a running session. */
const BUNDLE_BYTES = 2 * 2 ** 20;
const MAX_BUNDLE_SESSIONS = 64;

/** Sessions that are imported one after another. Those that are drafted are all stored together. */
export interface Bundle {
  sessions: PlannedSession[];
  isDrafted: boolean;
}

/** Divides the sessions into bundles, and keeps their order. One that is not to be drafted is a bundle by itself. */
export function bundleSessions(sessions: PlannedSession[]): Bundle[] {
  const drafted = new Set(chooseDrafted(sessions));
  const bundles: Bundle[] = [];
  for (const session of sessions) {
    const isDrafted = drafted.has(session);
    const last = bundles.at(-1);
    if (isDrafted && last?.isDrafted && hasRoom(last)) last.sessions.push(session);
    else bundles.push({ sessions: [session], isDrafted });
  }
  return bundles;
}

function chooseDrafted(sessions: PlannedSession[]): PlannedSession[] {
  const fitting = withOwnIds(sessions).filter((session) => session.isNew && fitsThread(session));
  return sizeOf(fitting) >= MIN_TOTAL_BYTES && availableParallelism() > 1 ? fitting : [];
}

/** Two files can hold the same session. The second then adds to what the first has stored. */
function withOwnIds(sessions: PlannedSession[]): PlannedSession[] {
  const counts = new Map<string, number>();
  for (const { id } of sessions) counts.set(id, (counts.get(id) ?? 0) + 1);
  return sessions.filter(({ id }) => counts.get(id) === 1);
}

/** The thread has no plugins, and it would open a file anew for each session in it. */
function fitsThread({ source: { importer, file, sessionsInFile } }: PlannedSession): boolean {
  const isPlainLog = hasLinesName(file.path) && sessionsInFile === 1;
  return BUILT_IN_IMPORTERS.includes(importer) && isPlainLog && file.bytes <= MAX_LOG_BYTES;
}

const hasRoom = ({ sessions }: Bundle) => sessions.length < MAX_BUNDLE_SESSIONS && sizeOf(sessions) < BUNDLE_BYTES;

const sizeOf = (sessions: PlannedSession[]) => sessions.reduce((sum, { source }) => sum + source.file.bytes, 0);
