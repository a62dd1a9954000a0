import { Option } from 'commander';
import { VerbatimError } from '../../../../events/errors.js';
import { cacheLines, causeLines } from '../../../views/reports/cache.js';
import { JSON_FLAG, type JsonFlag, SESSION } from '../../arguments.js';
import type { CommandDefinition } from '../../command.js';
import { reportProblems } from '../../output/problems.js';
import { printJson, show } from '../../output/terminal.js';
import { type PeriodFlags, parseSince, readPeriod, SINCE_HELP, TIME_ZONE_FLAG } from '../../since.js';
import { withPricedArchive } from '../../with-archive.js';

export const cacheCommand: CommandDefinition = {
  name: 'cache',
  description: 'show the hits of the prompt cache, and what broke it',
  declare: (command) =>
    command
      .argument('[session]', `${SESSION} (default with --since: all)`)
      .option(...JSON_FLAG)
      .option('--all', 'show every request of a long session')
      .addOption(
        new Option('--since <when>', `add up the breaks by cause, from ${SINCE_HELP}`)
          .argParser(parseSince)
          .conflicts('all'),
      )
      .option(...TIME_ZONE_FLAG),
  action: showCache,
};

type CacheFlags = JsonFlag & PeriodFlags & { all?: boolean };

function showCache(session: string | undefined, flags: CacheFlags): Promise<number> {
  const { json, all } = flags;
  const { since } = readPeriod(flags);
  if (since) return showCauses(session, since, json);
  if (session === undefined) throw new VerbatimError('usage', 'Give a session, or --since for the whole store.');

  return withPricedArchive(async (archive) => {
    const report = await archive.cache(session);
    if (json) printJson(report);
    else show(cacheLines(report, all));
    return 0;
  });
}

function showCauses(session: string | undefined, since: Date, json: boolean | undefined): Promise<number> {
  return withPricedArchive(async (archive) => {
    const report = await archive.cacheCauses(session, { since });
    if (json) printJson(report);
    else show(causeLines(report.causes, since));
    return reportProblems(report.problems);
  });
}
