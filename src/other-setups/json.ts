import type { ParseError } from 'jsonc-parser';
import { VerbatimError } from '../events/errors.js';
import { isObject, isTooDeep, TOO_DEEP, tryParse } from '../events/json.js';
import { readOptionalTextFile } from '../platform/files/text-file.js';

const BYTE_ORDER_MARK = /^\uFEFF/;

/** Reads a file with `parseSavedJson`. Returns undefined if there is no such file. */
export async function readSavedJson(file: string): Promise<Record<string, unknown> | undefined> {
  const text = readOptionalTextFile(file);
  return text === undefined ? undefined : parseSavedJson(text, file);
}

/**
 * Parses a JSON object as people save it: with a byte order mark, comments or trailing commas. An empty file is an
 * empty object. The error for a broken text names the file and the line, and quotes none of the text.
 */
export async function parseSavedJson(saved: string, file: string): Promise<Record<string, unknown>> {
  const text = saved.replace(BYTE_ORDER_MARK, '');
  const value = tryParse(text) ?? (await parseWithComments(text, file));
  if (!isObject(value)) throw new VerbatimError('config', `${file}: expected a JSON object.`);
  if (isTooDeep(value)) throw tooDeep(file);
  return value;
}

async function parseWithComments(text: string, file: string): Promise<unknown> {
  const { parse, printParseErrorCode } = await import('jsonc-parser');
  const errors: ParseError[] = [];
  let value: unknown;
  try {
    value = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  } catch (error) {
    throw error instanceof RangeError ? tooDeep(file) : error;
  }

  const [first] = errors;
  if (!first) return value === undefined ? {} : value;

  const line = text.slice(0, first.offset).split('\n').length;
  throw new VerbatimError(
    'config',
    `${file}, line ${line}: it is not JSON: ${toWords(printParseErrorCode(first.error))}.`,
  );
}

/** Turns `CommaExpected` into `comma expected`. */
function toWords(code: string): string {
  return code.replace(/\B[A-Z]/g, ' $&').toLowerCase();
}

function tooDeep(file: string): VerbatimError {
  return new VerbatimError('config', `${file}: it is ${TOO_DEEP}.`);
}
