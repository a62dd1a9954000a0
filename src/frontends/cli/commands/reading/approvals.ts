import { describeApproval } from '../../../views/reports/approvals.js';
import { JSON_FLAG, type JsonFlag, SESSION } from '../../arguments.js';
import type { CommandDefinition } from '../../command.js';
import { print, printJson } from '../../output/terminal.js';
import { withArchive } from '../../with-archive.js';

export const approvalsCommand: CommandDefinition = {
  name: 'approvals',
  givesWay: true,
  description: 'list the calls that wait for an answer, oldest first',
  declare: (command) => command.argument('[session]', `only those of ${SESSION}`).option(...JSON_FLAG),
  action: listApprovals,
};

function listApprovals(session: string | undefined, { json }: JsonFlag): Promise<number> {
  return withArchive(async (archive) => {
    const approvals = await archive.approvals(session);
    if (json) printJson(approvals);
    else if (approvals.length === 0) print('No approval waits.');
    else print(approvals.map(describeApproval).join('\n\n'));
    return 0;
  });
}
