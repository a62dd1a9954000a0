import { readFileSync, statSync } from 'node:fs';
import { messageOf, systemCode, VerbatimError } from '../../events/errors.js';

const MIB = 2 ** 20;

/** Reads a small UTF-8 file, such as a config file. Returns undefined if there is no such file. */
export function readOptionalTextFile(file: string, maxMib = 1): string | undefined {
  try {
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats) return undefined;
    if (stats.isDirectory()) throw new Error('it is a directory');
    if (!stats.isFile()) throw new Error('it is not a regular file');
    if (stats.size > maxMib * MIB) throw new Error(`it is larger than ${maxMib} MiB`);
    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file));
  } catch (error) {
    const code = systemCode(error);
    if (code === 'ENOENT' || code === 'ENOTDIR') return undefined;
    throw new VerbatimError('config', `Cannot read ${file}: ${describeReadError(error)}.`);
  }
}

/** Says why a file could not be read as text, in words that can follow the file's name. */
export function describeReadError(error: unknown): string {
  return systemCode(error) === 'ERR_ENCODING_INVALID_ENCODED_DATA' ? 'it is not UTF-8 text' : messageOf(error);
}

/** Turns CRLF and CR line endings into LF. */
export function normalizeLineEndings(text: string): string {
  return text.replace(/\r\n?/g, '\n');
}
