import { treeLines } from '../../../views/reports/tree.js';
import { JSON_FLAG, type JsonFlag, SESSION } from '../../arguments.js';
import type { CommandDefinition } from '../../command.js';
import { printJson, show } from '../../output/terminal.js';
import { withPricedArchive } from '../../with-archive.js';

export const treeCommand: CommandDefinition = {
  name: 'tree',
  description: 'show a session and its descendants, with the status, tokens and cost of each',
  declare: (command) => command.argument('<session>', SESSION).option(...JSON_FLAG),
  action: showTree,
};

function showTree(session: string, { json }: JsonFlag): Promise<number> {
  return withPricedArchive(async (archive) => {
    const report = await archive.tree(session);
    if (json) printJson(report);
    else show(treeLines(report));
    return 0;
  });
}
