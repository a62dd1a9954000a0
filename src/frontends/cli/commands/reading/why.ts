import type { Why, WhyOptions } from '../../../../archive/why/why.js';
import { findSession } from '../../../../core/log/catalog.js';
import { type Line, styled } from '../../../views/layout.js';
import { unseenFileLines } from '../../../views/reports/unseen.js';
import { whyLines } from '../../../views/reports/why.js';
import { oneLine } from '../../../views/text.js';
import { JSON_FLAG, type JsonFlag, parseRequestNumber, SESSION } from '../../arguments.js';
import type { CommandDefinition } from '../../command.js';
import { printJson, show } from '../../output/terminal.js';
import { withArchive } from '../../with-archive.js';

const MAX_SHOWN = 20;
const MAX_QUOTED = 60;

export const whyCommand: CommandDefinition = {
  name: 'why',
  description: 'show where the model saw a text and what led to it, or why it did not see it',
  declare: (command) =>
    command
      .usage('[options] [session] <text>')
      .argument('<session>', `${SESSION}; leave it out to search the whole store`)
      .argument('[text]', 'as you would type it; put -- before one that begins with a dash')
      .option(...JSON_FLAG)
      .option('-i, --ignore-case', 'find it in any case')
      .option('--request <n>', 'say whether this request showed it; "last" is the latest', parseRequestNumber)
      .option('--all', `show every place, and not only the first ${MAX_SHOWN}`),
  action: why,
};

type WhyFlags = JsonFlag & WhyOptions & { all?: boolean };

function why(first: string, second: string | undefined, flags: WhyFlags): Promise<number> {
  const reference = second === undefined ? undefined : first;
  const text = second ?? first;

  return withArchive(async (archive, store) => {
    const answer = await archive.why(reference, text, flags);
    if (flags.json) printJson(answer);
    else show(answerLines(reference ? await findSession(store, reference) : '', text, answer, flags));
    return (answer.request?.shown ?? answer.matches.length > 0) ? 0 : 1;
  });
}

/** `session` is empty if the whole store was searched. */
function answerLines(session: string, text: string, answer: Why, { all, ignoreCase }: WhyFlags): Line[] {
  const { matches, request, files } = answer;
  // The text is quoted, because a user who forgot it has searched the store for the session's name.
  const absence = session
    ? 'The log does not hold that text.'
    : `No session holds the text "${oneLine(text, MAX_QUOTED)}".`;
  const advice = ignoreCase ? '' : ' --ignore-case finds it in any case.';
  const inLog =
    matches.length > 0
      ? whyLines(session, matches, all ? Infinity : MAX_SHOWN, 'which --all shows')
      : [absence + advice];

  const inFiles = files ? ['', ...unseenFileLines(files)] : [];
  const verdict = request && `Request ${request.n} ${request.shown ? 'showed' : 'did not show'} it.`;
  return [...inLog, ...inFiles, ...(verdict ? ['', styled('bold', verdict)] : [])];
}
