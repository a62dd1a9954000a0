import { JSON_FLAG, SESSION } from '../../arguments.js';
import type { CommandDefinition } from '../../command.js';
import { type OneTurnFlags, runOneTurn } from '../../one-turn.js';
import { addTurnFlags } from '../../setting-flags.js';

export const resumeCommand: CommandDefinition = {
  name: 'resume',
  description: 'go on with no prompt: ask an open approval again, and stay for the wake-ups that are set',
  declare: (command) =>
    addTurnFlags(command)
      .argument('<session>', SESSION)
      .option(...JSON_FLAG),
  action: resume,
};

function resume(session: string, flags: OneTurnFlags): Promise<number> {
  return runOneTurn(flags, (runtime, options) => runtime.resume(session, options));
}
