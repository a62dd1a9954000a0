import { Argument, type Command, Option } from 'commander';
import { VerbatimError } from '../../../../../events/errors.js';
import { oneLine } from '../../../../views/text.js';
import type { CommandDefinition } from '../../../command.js';
import { withArchive } from '../../../with-archive.js';
import { nextWords, type Suggestion } from './next-words.js';
import { SCRIPTS } from './scripts.js';

const MAX_SESSIONS = 30;
const DESCRIPTION_WIDTH = 70;
const SHELLS = Object.keys(SCRIPTS);

export const completionsCommand: CommandDefinition = {
  name: 'completions',
  description: 'print the script that completes commands, flags and sessions in bash, zsh or fish',
  givesWay: true,
  declare(command) {
    // With --next the arguments are any words, so the choices are only for the help and for completion.
    const shell = new Argument('<shell...>', 'your shell');
    shell.argChoices = SHELLS;
    command.usage('<shell>').addArgument(shell).addOption(new Option('--next').hideHelp());
  },
  action: (words: string[], { next }: { next?: boolean }, command: Command) =>
    next ? printNextWords(command.parent ?? command, words) : printScript(words.join(' ')),
};

async function printScript(shell: string): Promise<number> {
  const script = Object.entries(SCRIPTS).find(([name]) => name === shell)?.[1];
  if (!script)
    throw new VerbatimError('usage', `There are completions for ${SHELLS.join(', ')}, and not for "${shell}".`);
  process.stdout.write(script);
  return 0;
}

async function printNextWords(program: Command, words: string[]): Promise<number> {
  for (const { value, description } of await nextWords(program, words, listSessions)) {
    process.stdout.write(description ? `${value}\t${oneLine(description, DESCRIPTION_WIDTH)}\n` : `${value}\n`);
  }
  return 0;
}

async function listSessions(): Promise<Suggestion[]> {
  const suggestions: Suggestion[] = [];
  await withArchive(async (archive) => {
    const sessions = await archive.sessions({ limit: MAX_SESSIONS });
    suggestions.push(...sessions.map(({ id, title }) => ({ value: id, description: title })));
    return 0;
  });
  return suggestions;
}
