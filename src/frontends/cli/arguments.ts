import { InvalidArgumentError, Option } from 'commander';
import * as z from 'zod';
import { positiveInteger } from '../../events/declare-setting.js';
import { readChoice, readNumber } from '../../platform/lenient.js';

/** The flag that nearly every command has. */
export const JSON_FLAG = ['--json', 'print one JSON value'] as const;
export interface JsonFlag {
  json?: boolean;
}

export const CWD_FLAG = ['--cwd <dir>', 'the workspace (default: this folder)'] as const;
export const ATTACH_FLAG = ['--attach <image>', 'show the model an image with the prompt; may be repeated'] as const;

/** The help for a value that names a session. */
export const SESSION = 'an id, a unique prefix of one, or "last"';
/** The help for a value that names a request. */
export const REQUEST_NUMBER = `a request's number, from 1, or "last"`;

/** Makes the parser for a number that the schema accepts. Its error quotes the schema's description. */
export function numberParser(schema: z.ZodType): (text: string) => number {
  return (text) => {
    const number = readNumber(text);
    if (number !== undefined && schema.safeParse(number).success) return number;
    throw new InvalidArgumentError(`Expected ${schema.description ?? 'a number'}.`);
  };
}

export const parsePositive = numberParser(positiveInteger);

export function parsePort(text: string): number {
  return numberParser(z.int().min(0).max(65_535).describe('a port, up to 65535'))(text);
}

/** Makes a parser that also takes one word, such as `none`, in any case. */
export function orWord<Word extends string>(word: Word, parse: (text: string) => number) {
  return (text: string): Word | number => readChoice(text, [word]) ?? parse(text);
}

export const parseRequestNumber = orWord('last', parsePositive);

/** The parser of a flag that may be repeated. */
export const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

/** Makes an option that takes one of the choices, in any case. */
export function choiceOption(flags: string, help: string, choices: readonly string[]): Option {
  return new Option(flags, help).choices(choices).argParser((text) => {
    const choice = readChoice(text, choices);
    if (choice === undefined) throw new InvalidArgumentError(`Allowed choices are ${choices.join(', ')}.`);
    return choice;
  });
}
