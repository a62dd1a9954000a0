import { VerbatimError } from '../events/errors.js';
import { readOptionalTextFile } from '../platform/files/text-file.js';

/**
 * Reads a TOML file. Returns undefined if there is no such file. The error for a broken file names the file and the
 * line, and quotes none of the text, which may hold a key.
 */
export async function readSavedToml(file: string): Promise<Record<string, unknown> | undefined> {
  const text = readOptionalTextFile(file);
  if (text === undefined) return undefined;

  const { parse, TomlError } = await import('smol-toml');
  try {
    return parse(text);
  } catch (error) {
    const place = error instanceof TomlError ? `${file}, line ${error.line}` : file;
    throw new VerbatimError('config', `${place}: it is not TOML.`);
  }
}
