import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Option } from 'commander';
import { VerbatimError } from '../../../../events/errors.js';
import { builtFile } from '../../../../platform/package-files.js';
import type { TerminalStart } from '../../../tui/main.js';
import { CWD_FLAG, SESSION } from '../../arguments.js';
import type { CommandDefinition } from '../../command.js';
import { onInterrupt } from '../../interrupt.js';
import { hasTerminal, paint } from '../../output/terminal.js';
import { addTurnFlags, type TurnFlags, withResets } from '../../setting-flags.js';
import { withOpenSessions } from '../../with-open-sessions.js';

export const chatCommand: CommandDefinition = {
  name: 'chat',
  description: 'work in the terminal; "verbatim" alone does the same',
  declare: (command) =>
    addTurnFlags(command)
      .addOption(
        new Option('--resume [session]', `go on with a session: ${SESSION}; alone, pick one`).conflicts('continue'),
      )
      .option('--continue', 'go on with the latest session in the workspace')
      .option(...CWD_FLAG),
  action: chat,
};

type ChatFlags = Omit<TurnFlags, 'resume'> & { resume?: string | true };

function chat({ resume, continue: latest, ...flags }: ChatFlags): Promise<number> {
  return openTerminalUi(flags, { resume, latest });
}

/** Runs the terminal UI, and gives the exit code. */
export async function openTerminalUi(flags: TurnFlags, start: TerminalStart): Promise<number> {
  if (!hasTerminal()) {
    throw new VerbatimError('usage', 'The terminal UI needs a terminal. Use "verbatim run" without one.');
  }
  const signal = onInterrupt();
  return withOpenSessions(withResets(flags), async (sessions) => {
    const { runTerminal } = await loadTerminalUi();
    return runTerminal(sessions, { ...start, workspace: resolve(flags.cwd ?? '.'), paint, signal });
  });
}

/** The terminal UI has a bundle of its own, with Ink and React in it, which no other command should have to load. */
function loadTerminalUi(): Promise<typeof import('../../../tui/main.js')> {
  return import(pathToFileURL(builtFile('cli/tui.mjs')).href);
}
