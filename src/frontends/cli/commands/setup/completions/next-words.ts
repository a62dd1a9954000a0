import type { Argument, Command, Option } from 'commander';

/** A word that can come next. */
export interface Suggestion {
  value: string;
  description?: string;
}

/** Where a command line has got to. */
interface Position {
  command: Command;
  argumentCount: number;
  /** The flag that waits for its value. */
  flag?: Option;
}

/** Lists what can take the place of the last word. `listSessions` is called only where a session is expected. */
export async function nextWords(
  program: Command,
  words: string[],
  listSessions: () => Promise<Suggestion[]>,
): Promise<Suggestion[]> {
  const typed = words.at(-1) ?? '';
  const earlier = words.slice(0, -1);
  if (earlier.includes('--')) return [];

  const position = earlier.reduce(advance, { command: program, argumentCount: 0 });
  const expected = expectedValue(position, typed);
  const suggestions = expected ? await valuesOf(expected, listSessions) : namesIn(position.command, typed);
  return suggestions.filter(({ value }) => value.startsWith(typed));
}

function advance({ command, argumentCount, flag }: Position, word: string): Position {
  if (flag) return { command, argumentCount };
  if (word.startsWith('-')) {
    const named = flagsOf(command).find(({ long, short }) => word === long || word === short);
    return { command, argumentCount, flag: named?.required ? named : undefined };
  }

  const inner = command.commands.find((candidate) => candidate.name() === word);
  return inner ? { command: inner, argumentCount: 0 } : { command, argumentCount: argumentCount + 1 };
}

/** Flags with no command before them are those of the terminal UI. */
function flagsOf(command: Command): Option[] {
  const chat = command.parent ? undefined : command.commands.find((inner) => inner.name() === 'chat');
  return [command, chat].flatMap((owner) => owner?.createHelp().visibleOptions(owner) ?? []);
}

function expectedValue({ command, argumentCount, flag }: Position, typed: string): Option | Argument | undefined {
  if (flag || typed.startsWith('-')) return flag;
  const last = command.registeredArguments.at(-1);
  return command.registeredArguments[argumentCount] ?? (last?.variadic ? last : undefined);
}

async function valuesOf(expected: Option | Argument, listSessions: () => Promise<Suggestion[]>): Promise<Suggestion[]> {
  const name = 'flags' in expected ? expected.flags.replace(/^[^<]*</, '') : expected.name();
  if (name.startsWith('session'))
    return [{ value: 'last', description: 'the latest session' }, ...(await listSessions())];
  return (expected.argChoices ?? []).map((value) => ({ value }));
}

function namesIn(command: Command, typed: string): Suggestion[] {
  if (!typed.startsWith('-')) {
    const commands = command.createHelp().visibleCommands(command);
    return commands.map((inner) => ({ value: inner.name(), description: inner.description() }));
  }
  const byName = new Map(flagsOf(command).map(({ long, description }) => [long, description]));
  return [...byName].flatMap(([value, description]) => (value ? { value, description } : []));
}
