import { resolve } from 'node:path';
import type { Undo, UndoOptions } from '../../../../changes/undo.js';
import { indexedSession } from '../../../../core/log/catalog.js';
import { counted } from '../../../../events/texts.js';
import { loadRuntime } from '../../../../runtime/load-runtime.js';
import { NOT_UNDONE, showPath } from '../../../views/files/file-changes.js';
import { JSON_FLAG, type JsonFlag, parsePositive, SESSION } from '../../arguments.js';
import type { CommandDefinition } from '../../command.js';
import { reportGaps } from '../../output/file-gaps.js';
import { print, printJson, report } from '../../output/terminal.js';

export const undoCommand: CommandDefinition = {
  name: 'undo',
  givesWay: true,
  description: 'take back the last turn that changed files',
  declare: (command) =>
    command
      .argument('<session>', SESSION)
      .option('--to <seq>', 'go to the files as they were at this event, which can also redo', parsePositive)
      .option('--force', 'discard an edit from outside where it overlaps; the log keeps it')
      .option('--dry-run', 'say what would happen, and change no file')
      .option('--cwd <dir>', 'where the workspace is, if it has moved or the session was imported')
      .option(...JSON_FLAG)
      .addHelpText('after', `\n${NOT_UNDONE}`),
  action: undo,
};

async function undo(session: string, { json, ...options }: JsonFlag & UndoOptions): Promise<number> {
  const { result, workspace } = await undoInWorkspace(session, options);
  const hasConflicts = result.conflicts.length > 0;
  if (json) printJson(result);
  else if (hasConflicts) showConflicts(result, options);
  else showRestored(result, workspace, options);
  return hasConflicts ? 1 : 0;
}

async function undoInWorkspace(session: string, options: UndoOptions) {
  const { startRuntime } = await loadRuntime();
  const { runtime, services } = await startRuntime({});
  try {
    const result = await runtime.undo(session, options);
    return { result, workspace: options.cwd ?? (await indexedSession(services.store, result.session))?.cwd };
  } finally {
    await runtime.dispose();
  }
}

function showConflicts({ conflictReasons }: Undo, { force }: UndoOptions): void {
  for (const { path, reason } of conflictReasons) print(`Conflict: ${showPath(path)} ${reason}.`);
  const advice = force ? '' : ' With --force, an edit that overlaps is discarded, and the log keeps it.';
  report(`No file was changed.${advice}`);
}

function showRestored(result: Undo, workspace: string | undefined, { dryRun }: UndoOptions): void {
  const { session, to, restored, forced, redo, finished } = result;
  const verb = dryRun ? 'Would restore' : 'Restored';
  if (finished) print('The last undo was cut off, and this one only finishes it.');
  for (const path of restored)
    print(`  ${showPath(path)}${forced.includes(path) ? ', over an edit from outside' : ''}`);
  print(`${verb} ${counted(restored.length, 'file')}, to event ${to}.`);
  // `last` is the latest session of any folder, which may not be the one that the user is thinking of.
  if (workspace && resolve(workspace) !== process.cwd())
    report(`The files are in ${showPath(workspace)}, not in this folder.`);

  reportGaps('Not undone', result);
  report(NOT_UNDONE);
  if (redo) report(`Take this back with: verbatim undo ${session} --to ${redo}`);
}
