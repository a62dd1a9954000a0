import { Option } from 'commander';
import { GROUPINGS } from '../../../../projections/context/profile.js';
import type { ContextOptions } from '../../../../runtime/methods/context-method.js';
import { contextLines } from '../../../views/reports/context.js';
import { REVEALED } from '../../../views/reports/shared-page.js';
import { choiceOption, JSON_FLAG, type JsonFlag, parseRequestNumber, SESSION } from '../../arguments.js';
import type { CommandDefinition } from '../../command.js';
import { reportProblems } from '../../output/problems.js';
import { printJson, show } from '../../output/terminal.js';
import { writeOutput } from '../../output/write-output.js';
import { type PeriodFlags, parseSince, readPeriod, SINCE_HELP, TIME_ZONE_FLAG } from '../../since.js';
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
      .option(...TIME_ZONE_FLAG)
      .option('--series', "add the session's context over time")
      .option('--all', 'show every row of a long table')
      .addOption(new Option('--html <file>', 'write charts as one page to share').conflicts('request'))
      .option('--force', 'replace that file if it exists'),
  action: showContext,
};

interface ContextFlags extends JsonFlag, PeriodFlags, Omit<ContextOptions, 'since'> {
  all?: boolean;
  html?: string;
  force?: boolean;
}

function showContext(session: string | undefined, flags: ContextFlags): Promise<number> {
  const { json, all, html, by, request, series } = flags;
  const { since, timeZone } = readPeriod(flags);

  return withPricedArchive(async (archive) => {
    if (html !== undefined) {
      const page = await archive.contextHtml(session, { by, since, timeZone });
      await savePage(html, page, flags);
      return reportProblems(page.problems);
    }

    const report = await archive.context(session, { by, request, since, series });
    if (json) printJson(report);
    else show(contextLines(report, { since, showsAllRows: all }));
    return reportProblems(report.problems);
  });
}

async function savePage(file: string, page: { html: string; problems: string[] }, flags: ContextFlags): Promise<void> {
  await writeOutput(file, page.html, flags.force ?? false);
  if (flags.json) printJson({ file, bytes: Buffer.byteLength(page.html), problems: page.problems });
  else show([`Wrote ${file}.`, REVEALED]);
}
