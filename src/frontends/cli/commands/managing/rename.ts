import { JSON_FLAG, type JsonFlag, SESSION } from '../../arguments.js';
import type { CommandDefinition } from '../../command.js';
import { print, printJson } from '../../output/terminal.js';
import { withArchive } from '../../with-archive.js';

export const renameCommand: CommandDefinition = {
  name: 'rename',
  givesWay: true,
  description: 'give a session a title',
  declare: (command) =>
    command
      .argument('<session>', SESSION)
      .argument('<title>', 'the new title')
      .option(...JSON_FLAG),
  action: rename,
};

function rename(reference: string, title: string, { json }: JsonFlag): Promise<number> {
  return withArchive(async (archive) => {
    const renamed = await archive.rename(reference, title);
    if (json) printJson(renamed);
    else print(`Session ${renamed.session} is now called "${renamed.title}".`);
    return 0;
  });
}
