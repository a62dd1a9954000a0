import { Argument } from 'commander';
import { VerbatimError } from '../../../../events/errors.js';
import { JSON_FLAG, type JsonFlag } from '../../arguments.js';
import type { CommandDefinition } from '../../command.js';
import { print, printJson } from '../../output/terminal.js';
import { withRuntime } from '../../with-runtime.js';

const ANSWERS = ['once', 'session', 'refuse'] as const;

export const answerCommand: CommandDefinition = {
  name: 'answer',
  givesWay: true,
  description: 'approve or refuse a call that waits',
  declare: (command) =>
    command
      .argument('<approval>', 'an id that "verbatim approvals" lists')
      .addArgument(new Argument('<answer>', '"session" also approves later calls with the same rule').choices(ANSWERS))
      .option('--reason <text>', 'why you refuse, for the model')
      .option(...JSON_FLAG),
  action: answer,
};

function answer(id: string, given: (typeof ANSWERS)[number], flags: JsonFlag & { reason?: string }): Promise<number> {
  const { json, reason } = flags;
  if (reason !== undefined && given !== 'refuse') throw new VerbatimError('usage', 'Only a refusal takes --reason.');

  return withRuntime({}, async (runtime) => {
    const answered = await runtime.answer(id, reason === undefined ? given : { answer: 'refuse', reason });
    const outcome = given === 'refuse' ? 'Refused.' : 'Approved.';
    if (json) printJson(answered);
    else print(answered.needsResume ? `${outcome} Go on with: verbatim resume ${answered.session}` : outcome);
    return 0;
  });
}
