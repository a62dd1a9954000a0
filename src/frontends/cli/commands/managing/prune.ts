import type { Pruned } from '../../../../archive/keeping/prune.js';
import type { SpareReason } from '../../../../archive/keeping/trees.js';
import { counted, mebibytes } from '../../../../events/texts.js';
import { table } from '../../../views/layout.js';
import { oneLine } from '../../../views/text.js';
import { JSON_FLAG, type JsonFlag } from '../../arguments.js';
import type { CommandDefinition } from '../../command.js';
import { print, printJson, report, show } from '../../output/terminal.js';
import { withArchive } from '../../with-archive.js';

const MAX_SPARED_SHOWN = 50;

/** What is said of the session that holds a tree. */
const REASONS: Record<SpareReason, string> = {
  live: 'is open in a process',
  approval: 'waits at an approval',
  mail: 'has unread mail',
  queued: 'has a prompt or a task to work on',
  wakeup: 'has a wake-up set',
  unmerged: 'has unmerged files in an isolated copy',
  damaged: 'is damaged, and may be waiting',
  fork: 'is a fork of it',
};

export const pruneCommand: CommandDefinition = {
  name: 'prune',
  givesWay: true,
  description: 'remove old sessions and free their space; what is live, waiting or forked stays',
  declare: (command) =>
    command
      .requiredOption('--older-than <age>', "the age of a tree's last activity, such as 12h, 90d, 8w or 2y, or a day")
      .option('--dry-run', 'say what would be removed, and remove nothing')
      .option(...JSON_FLAG),
  action: prune,
};

function prune({ olderThan, dryRun, json }: JsonFlag & { olderThan: string; dryRun?: boolean }): Promise<number> {
  return withArchive(async (archive) => {
    const pruned = await archive.prune({ olderThan, dryRun });
    if (json) printJson(pruned);
    else printPruned(pruned);

    if (pruned.warning) report(`Warning: ${pruned.warning}`);
    return 0;
  });
}

function printPruned({ before, dryRun, removed, spared, bytesBefore, bytesAfter }: Pruned): void {
  print(`${dryRun ? 'Would remove' : 'Removed'} ${counted(removed.length, 'session')} last active before ${before}.`);
  if (bytesBefore !== undefined && bytesAfter !== undefined) {
    print(`The store took ${mebibytes(bytesBefore)}, and now takes ${mebibytes(bytesAfter)}.`);
  }
  if (spared.length === 0) return;

  print(`${dryRun ? 'Would spare' : 'Spared'} ${counted(spared.length, 'old tree')}:`);
  const rows = spared.slice(0, MAX_SPARED_SHOWN).map(({ session, title, reason, heldBy }) => {
    const subject = heldBy === session ? 'it' : heldBy;
    return [`  ${session}`, `${subject} ${REASONS[reason]}`, oneLine(title)];
  });
  show(table(rows));
  if (spared.length > rows.length) print(`  … and ${spared.length - rows.length} more, which --json lists.`);
}
