import { Option } from 'commander';
import { ATTACH_FLAG, CWD_FLAG, collect, JSON_FLAG, SESSION } from '../../arguments.js';
import type { CommandDefinition } from '../../command.js';
import { addInputFileFlags } from '../../input-files.js';
import { type OneTurnFlags, runOneTurn } from '../../one-turn.js';
import { PROMPT_ARGUMENT, STDIN_ARGUMENT, withPrompt } from '../../prompt.js';
import { addTurnFlags } from '../../setting-flags.js';
import { printConfig } from '../setup/config.js';

export const runCommand: CommandDefinition = {
  name: 'run',
  description: 'run one turn: the answer goes to stdout, progress to stderr',
  declare: (command) =>
    addInputFileFlags(addTurnFlags(command))
      .argument(...PROMPT_ARGUMENT)
      .argument(...STDIN_ARGUMENT)
      .option(...ATTACH_FLAG, collect)
      .addOption(new Option('--resume <session>', `go on with a session: ${SESSION}`).conflicts('continue'))
      .option('--continue', 'go on with the latest session in the workspace')
      .option('--no-commands', 'send "/name arguments" as it is, and do not run the command or skill of that name')
      .option(...CWD_FLAG)
      .option(...JSON_FLAG)
      .addOption(new Option('--events', 'print the events as JSON Lines, as they are committed').conflicts('json'))
      .addOption(
        new Option('--dump-config', 'print the composition, and run nothing').conflicts(['resume', 'continue']),
      )
      .addHelpText(
        'after',
        '\nA resumed session keeps its settings unless they are given again. "none" lifts a limit or empties a list.',
      ),
  action: run,
};

async function run(
  prompt: string | undefined,
  dash: string | undefined,
  { commands, ...flags }: OneTurnFlags & { dumpConfig?: boolean; commands: boolean },
): Promise<number> {
  if (flags.dumpConfig) return printConfig(flags);

  return withPrompt({ prompt, dash }, (text) =>
    runOneTurn(flags, (runtime, options) => runtime.run(text, { ...options, commands })),
  );
}
