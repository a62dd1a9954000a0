import { describeTags } from '../../../../events/tags.js';
import type { Archive } from '../../../../runtime/archive.js';
import { groupByTag, type SessionsOptions } from '../../../../runtime/methods/find-sessions.js';
import { headerRow, type Line, styled, table } from '../../../views/layout.js';
import { excerptLine } from '../../../views/reports/why.js';
import { oneLine } from '../../../views/text.js';
import { JSON_FLAG, type JsonFlag, orWord, parsePositive } from '../../arguments.js';
import type { CommandDefinition } from '../../command.js';
import { print, printJson, report, show } from '../../output/terminal.js';
import { groupingParser, TagOption } from '../../tag-flag.js';
import { withArchive } from '../../with-archive.js';

const DEFAULT_LIMIT = 100;

export const sessionsCommand: CommandDefinition = {
  name: 'sessions',
  description: 'list the sessions, newest first',
  declare: (command) =>
    command
      .option(...JSON_FLAG)
      .option('--search <text>', 'only those whose conversation holds this text, in any case')
      .option('--all-words', 'let the words of --search stand anywhere in a conversation')
      .addOption(new TagOption('only those with this tag'))
      .option('--by <what>', 'put those together that share the value of a tag:<name>', groupingParser())
      .option(
        '--limit <n>',
        `only so many, or "none" (default: ${DEFAULT_LIMIT}, and with --json all)`,
        orWord('none', parsePositive),
      ),
  action: listSessions,
};

type SessionsFlags = JsonFlag & Omit<SessionsOptions, 'limit'> & { limit?: number | 'none' };
type ListedSession = Awaited<ReturnType<Archive['sessions']>>[number];

function listSessions(flags: SessionsFlags): Promise<number> {
  const { json, search, allWords, tags, by } = flags;
  const limit = chooseLimit(flags);

  return withArchive(async (archive) => {
    // One more than the limit shows whether any are left out.
    const found = await archive.sessions({
      search,
      allWords,
      tags,
      limit: limit && Math.min(limit + 1, Number.MAX_SAFE_INTEGER),
    });
    const shown = groupByTag(found.slice(0, limit), by);

    if (json) printJson(shown);
    else printSessions(shown, flags);
    if (shown.length < found.length && !flags.limit) report(`These are the newest ${limit}. "--limit none" lists all.`);
    return (search || tags) && shown.length === 0 ? 1 : 0;
  });
}

function chooseLimit({ json, limit }: SessionsFlags): number | undefined {
  if (limit === 'none') return undefined;
  return limit ?? (json ? undefined : DEFAULT_LIMIT);
}

function printSessions(sessions: ListedSession[], { search, tags }: SessionsFlags): void {
  if (sessions.length > 0) show(sessionTable(sessions));
  else if (tags && !search) print('No session has those tags.');
  else print(search ? 'No session holds that text.' : 'There are no sessions yet. Try "verbatim demo".');
}

/** What a search has found in a session is shown under its row. */
function sessionTable(sessions: ListedSession[]): Line[] {
  const rows = sessions.map((session) => [
    session.id,
    session.updatedAt,
    oneLine(session.cwd),
    [styled('dim', titlePrefix(session)), oneLine(session.damage ?? session.title), tagSuffix(session)],
  ]);
  const [heading = '', ...lines] = table([headerRow('SESSION', 'UPDATED', 'WORKSPACE', 'TITLE'), ...rows]);

  const withMatches = lines.flatMap((line, index): Line[] => {
    const match = sessions[index]?.match;
    return match ? [line, [styled('dim', `  event ${match.seq}: `), ...excerptLine(match.excerpt)]] : [line];
  });
  return [heading, ...withMatches];
}

const tagSuffix = ({ tags }: ListedSession) => (tags ? styled('dim', `  ${oneLine(describeTags(tags))}`) : '');

function titlePrefix({ parent, origin, foreign }: ListedSession): string {
  if (parent) return `child of ${parent}: `;
  if (origin) return `fork of ${origin}: `;
  return foreign ? `${oneLine(foreign)}: ` : '';
}
