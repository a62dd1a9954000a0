import { InvalidArgumentError, Option } from 'commander';
import { messageOf, VerbatimError } from '../../../../../events/errors.js';
import { collect, parsePort } from '../../../arguments.js';
import type { CommandDefinition } from '../../../command.js';
import { TagOption } from '../../../tag-flag.js';
import { type RecordFlags, record } from './record.js';
import { type ReplayFlags, replay } from './replay.js';

export const tapCommand: CommandDefinition = {
  name: 'tap',
  description: "record another program's requests on their way to the model, or answer them from a recording",
  declare: (command) =>
    command
      .argument('[command...]', 'after "--": run this through the tap, and then print a report')
      .option('--upstream <url>', "the model's server, such as https://api.anthropic.com")
      .option('--port <n>', 'on 127.0.0.1 (default: any free one)', parsePort)
      .option('--keep-responses', 'keep the bytes of every response')
      .addOption(new TagOption('label the sessions, such as user=42'))
      .addOption(
        new Option('--replay <session>', 'answer from this tapped session or export, offline; may be repeated')
          .argParser(collect)
          .conflicts(['upstream', 'keepResponses', 'tags']),
      )
      .option('--strict', 'with --replay: refuse the first request that differs, and exit with 1')
      .option('--mask <regex>', 'with --replay: do not compare text that matches; may be repeated', collectPattern)
      .option('--report <file>', 'with --replay: write the report as JSON too'),
  action: tap,
};

function tap(program: string[], flags: RecordFlags & Partial<ReplayFlags>): Promise<number> {
  if (flags.replay) return replay(program, { ...flags, replay: flags.replay });

  const stray = (['strict', 'mask', 'report'] as const).find((name) => flags[name] !== undefined);
  if (stray) throw new VerbatimError('usage', `--${stray} needs --replay.`);
  return record(program, flags);
}

function collectPattern(text: string, earlier: RegExp[] = []): RegExp[] {
  try {
    return [...earlier, new RegExp(text)];
  } catch (error) {
    throw new InvalidArgumentError(`${messageOf(error)}.`);
  }
}
