import { counted, mebibytes } from '../../../../events/texts.js';
import { JSON_FLAG, type JsonFlag } from '../../arguments.js';
import type { CommandDefinition } from '../../command.js';
import { print, printJson } from '../../output/terminal.js';
import { withArchive } from '../../with-archive.js';

export const backupCommand: CommandDefinition = {
  name: 'backup',
  givesWay: true,
  description: 'write the whole store to a new file, also while sessions run',
  declare: (command) => command.argument('<file>', 'the file, which must not exist yet').option(...JSON_FLAG),
  action: backUp,
};

function backUp(file: string, { json }: JsonFlag): Promise<number> {
  return withArchive(async (archive) => {
    const backup = await archive.backup(file);
    if (json) printJson(backup);
    else print(`Wrote ${counted(backup.sessions, 'session')} to ${backup.file} (${mebibytes(backup.bytes)}).`);
    return 0;
  });
}
