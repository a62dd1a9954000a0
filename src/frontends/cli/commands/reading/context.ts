import { GROUPINGS } from '../../../../projections/context/profile.js';
import type { ContextOptions } from '../../../../runtime/context-method.js';
import { contextLines } from '../../../views/context.js';
import { choiceOption, JSON_FLAG, type JsonFlag, parseRequestNumber, SESSION } from '../../arguments.js';
import type { CommandDefinition } from '../../command.js';
import { reportProblems } from '../../output/problems.js';
import { printJson, show } from '../../output/terminal.js';
import { parseSince, SINCE_HELP } from '../../since.js';
import { withPricedArchive } from '../../with-archive.js';

export const contextCommand: CommandDefinition = {
  name: 'context',
  givesWay: true,
  description: 'show what filled the requests, and what each thing cost',
  declare: (command) =>
    command
      .argument('[session]', `${SESSION} (default: all)`)
      .option(...JSON_FLAG)
      .addOption(choiceOption('--by <rows>', 'what the rows are (default: source)', GROUPINGS))
      .option('--request <n>', 'only this request of the session, or "last"', parseRequestNumber)
      .option('--since <when>', SINCE_HELP, parseSince)
      .option('--series', "add the session's context over time")
      .option('--all', 'show every row of a long table'),
  action: showContext,
};

type ContextFlags = JsonFlag & ContextOptions & { all?: boolean };

function showContext(session: string | undefined, { json, all, ...options }: ContextFlags): Promise<number> {
  return withPricedArchive(async (archive) => {
    const report = await archive.context(session, options);
    if (json) printJson(report);
    else show(contextLines(report, { since: options.since, showsAllRows: all }));
    return reportProblems(report.problems);
  });
}
