import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { messageOf, systemCode, VerbatimError } from '../../events/errors.js';
import { MAX_EXPORT_MIB } from './export.js';
import { type CheckedExport, readExport } from './read-export.js';

const MIB = 2 ** 20;
const MAX_BYTES = MAX_EXPORT_MIB * MIB;

/** Reads an export from a file, and checks all of it. */
export async function loadExport(path: string): Promise<CheckedExport> {
  let text: string;
  try {
    text = await readLimitedText(path);
  } catch (error) {
    const code = systemCode(error) === 'ENOENT' ? 'not_found' : 'bad_export';
    throw new VerbatimError(code, `Cannot read ${path}: ${messageOf(error)}`);
  }
  return readExport(path, text);
}

async function readLimitedText(path: string): Promise<string> {
  const { size } = await stat(path);
  checkSize(size);

  // A pipe has no size until it has been read. `end` is inclusive, so one byte too many shows.
  const chunks = await createReadStream(path, { end: MAX_BYTES, highWaterMark: MIB }).toArray();
  const bytes = Buffer.concat(chunks);
  checkSize(bytes.length);

  // A character that is cut or changed becomes U+FFFD, which the line's own check then finds.
  return new TextDecoder().decode(bytes);
}

function checkSize(bytes: number): void {
  if (bytes > MAX_BYTES) throw new Error(`it is larger than ${MAX_EXPORT_MIB} MiB`);
}
