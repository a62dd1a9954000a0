import { Command, CommanderError } from 'commander';
import { type ErrorCode, systemCode, toProblem } from '../../events/errors.js';
import { readVersion } from '../../platform/version.js';
import type { CommandDefinition } from './command.js';
import { errorLine, hasTerminal, print, printJson, report } from './output/terminal.js';

/** The errors of wrong usage or configuration, which exit with 2. Any other error exits with 1. */
const USAGE_ERRORS: string[] = [
  'usage',
  'config',
  'missing_key',
  'plugin',
  'ambiguous_session',
  'foreign_store',
  'newer_format',
  'store_unavailable',
  'sandbox_unavailable',
  'world_unavailable',
] satisfies ErrorCode[];

/** Runs the command that the process's arguments name, and sets the exit code. Every error becomes one line. */
export async function runProgram(commands: CommandDefinition[]): Promise<void> {
  handleOutputErrors();
  const words = withCommandName(process.argv.slice(2));
  try {
    await createProgram(commands).parseAsync(words, { from: 'user' });
  } catch (error) {
    reportFailure(error, words.includes('--json') || words.includes('--events'));
  }
}

function createProgram(commands: CommandDefinition[]): Command {
  const program = new Command('verbatim')
    .description('An agent runtime whose every model request can be rebuilt from its log.')
    .option('-V, --version', 'output the version number')
    .on('option:version', printVersion)
    .exitOverride()
    .configureOutput({ outputError: () => {} });

  addCommands(program, commands);
  return program;
}

/** Adds commands to the program, or below one of its commands. */
export function addCommands(parent: Command, commands: CommandDefinition[]): void {
  for (const { name, description, isHidden, declare, action } of commands) {
    const command = parent.command(name, { hidden: isHidden }).description(description);
    declare?.(command);
    command.action(async (...given) => {
      process.exitCode = await action(...(given as never[]));
    });
  }
}

/** Does what Commander's `version()` does. That needs the version in advance, and finding it would slow every start. */
function printVersion(): never {
  const version = readVersion();
  print(version);
  throw new CommanderError(0, 'commander.version', version);
}

/** `verbatim` alone or with only flags is the terminal UI, and `verbatim --dump-config` is `verbatim config`. */
function withCommandName(words: string[]): string[] {
  const [first, ...rest] = words;
  if (first === undefined) return [hasTerminal() ? 'chat' : '--help'];
  if (first === '--dump-config') return ['config', ...rest];

  const isChatFlag = first.startsWith('--') && first !== '--help' && first !== '--version';
  return isChatFlag ? ['chat', ...words] : words;
}

/** A reader that has gone, such as `head`, is no reason to stop a turn. Output that is lost otherwise is a failure. */
function handleOutputErrors(): void {
  process.stderr.on('error', () => {});
  process.stdout.on('error', (error) => {
    if (systemCode(error) === 'EPIPE') return;
    report(`verbatim: Cannot write the output: ${error.message}`);
    process.once('exit', () => {
      process.exitCode ||= 1;
    });
  });
}

function reportFailure(error: unknown, wantsJson: boolean): void {
  const isFromCommander = error instanceof CommanderError;
  // Commander also throws after it has printed the help or the version.
  if (isFromCommander && error.exitCode === 0) return;

  const problem = isFromCommander
    ? { code: 'usage', message: error.message.replace(/^error: /, '') }
    : toProblem(error);
  if (wantsJson) printJson({ error: problem });
  report(errorLine(problem));
  process.exitCode = USAGE_ERRORS.includes(problem.code) ? 2 : 1;
}
