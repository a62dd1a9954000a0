import { Option } from 'commander';
import * as z from 'zod';
import { type ChangeRange, type Changes, readChanges, readPatch } from '../../../../changes/changes.js';
import { findSession } from '../../../../core/log/catalog.js';
import { colouredDiff, fileHeading, withoutOldNames } from '../../../views/files/diffs.js';
import { describeTotal } from '../../../views/files/file-changes.js';
import type { Line } from '../../../views/layout.js';
import { JSON_FLAG, type JsonFlag, numberParser, parsePositive, SESSION } from '../../arguments.js';
import type { CommandDefinition } from '../../command.js';
import { reportGaps } from '../../output/file-gaps.js';
import { print, printJson, show } from '../../output/terminal.js';
import { withArchive } from '../../with-archive.js';

const parseFrom = (text: string) => numberParser(z.int().min(0).describe('a whole number'))(text);

export const changesCommand: CommandDefinition = {
  name: 'changes',
  givesWay: true,
  description: 'show what a session and its children did to the files',
  declare: (command) =>
    command
      .argument('<session>', SESSION)
      .option('--from <seq>', 'start from the files as they were at this event', parseFrom)
      .option('--to <seq>', 'stop at this event (default: the latest)', parsePositive)
      .addOption(new Option('--patch', 'write a patch for git apply').conflicts('json'))
      .option('--diff', 'with --json, give each file its diff')
      .option(...JSON_FLAG),
  action: showChanges,
};

type ChangesFlags = JsonFlag & ChangeRange & { patch?: boolean; diff?: boolean };

function showChanges(name: string, { json, patch, diff, ...range }: ChangesFlags): Promise<number> {
  return withArchive(async (_archive, store) => {
    const session = await findSession(store, name);
    if (patch) {
      const result = await readPatch(store, session, range);
      writePatch(Buffer.from(result.patch));
      reportGaps('Left out', result);
    } else if (json) {
      printJson(await readChanges(store, session, { ...range, diff }));
    } else {
      const changes = await readChanges(store, session, { ...range, diff: true });
      show(changeLines(changes, session));
      reportGaps('Left out', changes);
    }
    return 0;
  });
}

/** A file or a pipe gets the exact bytes. A terminal gets them with escapes, so that no file can drive it. */
function writePatch(patch: Buffer): void {
  if (process.stdout.isTTY) print(patch.toString().replace(/\n$/, ''));
  else process.stdout.write(patch);
}

function changeLines({ files, skipped }: Changes, session: string): Line[] {
  if (files.length + skipped.length === 0) return ['No file has changed.'];

  const details = withoutOldNames(files).flatMap((file) => [fileHeading(file, session), ...colouredDiff(file), '']);
  return [...details, describeTotal(files, skipped)];
}
