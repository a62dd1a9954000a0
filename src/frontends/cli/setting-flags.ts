// Turns the declared settings into flags. No setting is named here.
import { type Command, Option } from 'commander';
import * as z from 'zod';
import { type Declaration, type Flag, type FlagGroup, flagName, valueSchema } from '../../events/declare-setting.js';
import { DECLARED_SETTINGS } from '../../events/settings.js';
import type { RuntimeOptions } from '../../runtime/options.js';
import type { SessionOptions } from '../../session/options.js';
import { choiceOption, collect, numberParser, orWord } from './arguments.js';
import { TagOption } from './tag-flag.js';

/** What `addTurnFlags` gives a command. */
export type TurnFlags = SessionOptions & Pick<RuntimeOptions, 'durability'>;

/** Adds the flags of a command that chooses plugins. */
export function addCompositionFlags(command: Command): Command {
  return addGroup(command, 'composition').option('--trust-project', "use the project's own config this time");
}

/** Adds the flags of a command that asks a model. */
export function addModelFlags(command: Command): Command {
  return addGroup(addCompositionFlags(command), 'model');
}

/** Adds the flags of a command that runs turns. */
export function addTurnFlags(command: Command): Command {
  const help = 'what a commit survives (default: process)';
  const durability = choiceOption('--durability <level>', help, ['process', 'power']);
  return addGroup(addModelFlags(command), 'turn')
    .addOption(new TagOption('label the session, as with user=42, or "none"'))
    .addOption(durability);
}

/**
 * Replaces each reset word, such as the `none` of `--max-steps none`, by null, which puts a setting back to its default.
 * A flag's parser cannot do that, because Commander turns null into the empty text.
 */
export function withResets<Flags extends object>(flags: Flags): Flags {
  const given = new Map(Object.entries(flags));
  const reset = DECLARED_SETTINGS.filter(([name, { flag }]) => flag?.reset && String(given.get(name)) === flag.reset);
  return { ...flags, ...Object.fromEntries(reset.map(([name]) => [name, null])) };
}

function addGroup(command: Command, group: FlagGroup): Command {
  for (const [name, declaration] of DECLARED_SETTINGS) {
    const { flag } = declaration;
    if (flag?.group !== group) continue;

    const long = flagName(name);
    if (flag.value) command.addOption(valueOption(`--${long} <${flag.value}>`, flag, declaration));
    else command.option(`--${long}`, flag.help);
    if (flag.helpForNo) command.option(`--no-${long}`, flag.helpForNo);
  }
  return command;
}

/** Commander is not told of the default: a flag that is left out must keep what a resumed session has. */
function valueOption(usage: string, flag: Flag, declaration: Declaration): Option {
  const help = 'default' in declaration ? `${flag.help} (default: ${declaration.default})` : flag.help;
  const schema = valueSchema(declaration);

  if (schema instanceof z.ZodEnum) {
    const choices = schema.options.map(String);
    return choiceOption(usage, help, flag.reset ? [...choices, flag.reset] : choices);
  }

  const option = new Option(usage, help);
  if (schema instanceof z.ZodNumber) return option.argParser(numberOrReset(schema, flag));
  if (!(schema instanceof z.ZodArray)) return option;
  if (!(schema.element instanceof z.ZodNumber)) return option.argParser(collect);

  const parse = numberOrReset(schema.element, flag);
  return option.argParser((text, earlier: unknown[] = []) => [...earlier, parse(text)]);
}

function numberOrReset(schema: z.ZodType, { reset }: Flag): (text: string) => number | string {
  const parse = numberParser(schema);
  return reset ? orWord(reset, parse) : parse;
}
