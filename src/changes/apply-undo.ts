import type { LogWriter } from '../core/log/log-writer.js';
import { messageOf, VerbatimError } from '../events/errors.js';
import type { ChangeEvent } from '../projections/questions/file-history.js';
import type { State } from '../projections/session/state.js';
import { isSameVersion, type Version } from '../workspace/version.js';
import {
  loadVersion,
  pathsOf,
  type Replacement,
  type SkippedFile,
  type UndoFiles,
  versionsAfter,
  whyUnkept,
} from './versions.js';

/** The undo of this session that a kill has cut off, if there is one. A fork leaves its origin's alone. */
export function unfinishedUndo({ files, session }: State): ChangeEvent | undefined {
  return [...files.unapplied.values()].find((event) => event.data.cause.type === 'undo' && event.session === session);
}

/** Writes the files that an undo had logged, and not reached before a kill. Gives nothing if no undo was cut off. */
export async function finishUndo(log: LogWriter, files: UndoFiles, { dryRun = false } = {}) {
  const event = unfinishedUndo(log.state);
  if (event?.data.cause.type !== 'undo') return undefined;

  const replacements: Replacement[] = [];
  for (const change of event.data.changes.filter((one) => !whyUnkept([one]))) {
    const before = await loadVersion(log.store, change.before);
    replacements.push({ path: change.path, before, after: await loadVersion(log.store, change.after) });
  }

  if (!dryRun) files.removeTemporaries?.(pathsOf(replacements));
  const skipped = dryRun
    ? (await sortOut(files, replacements)).skipped
    : await applyUndo(log, files, event, replacements);
  const left = new Set(pathsOf(skipped));
  const restored = pathsOf(replacements).filter((path) => !left.has(path));
  return { to: event.data.cause.to, restored, skipped };
}

/** Writes the files of an undo that is in the log. Gives those that it leaves, because they have changed since. */
export async function applyUndo(log: LogWriter, files: UndoFiles, event: ChangeEvent, replacements: Replacement[]) {
  const { due, skipped } = await sortOut(files, replacements);
  try {
    await files.write(versionsAfter(due));
  } catch (error) {
    throw new VerbatimError('unavailable', `The undo stopped halfway. Run it again to finish it. ${messageOf(error)}`);
  }
  log.append({ type: 'files/applied', source: 'core', data: { changed: event.seq } });
  await log.commit();
  return skipped;
}

/** Parts the files that are still as the undo found them from those that somebody has changed since. */
async function sortOut(files: UndoFiles, replacements: Replacement[]) {
  const due: Replacement[] = [];
  const skipped: SkippedFile[] = [];
  for (const replacement of replacements) {
    const { path, before, after } = replacement;
    const current = await files.read(path);
    const is = (version: Version) => current.type !== 'unkept' && isSameVersion(current, version);
    if (is(before)) due.push(replacement);
    else if (!is(after)) skipped.push({ path, reason: 'has changed since the undo began' });
  }

  const obstacles = await files.obstacles(versionsAfter(due));
  const blocked = new Set(pathsOf(obstacles));
  return { due: due.filter(({ path }) => !blocked.has(path)), skipped: [...skipped, ...obstacles] };
}
