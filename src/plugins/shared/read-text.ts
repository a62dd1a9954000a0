import { describeReadError, normalizeLineEndings } from '../../platform/files/text-file.js';
import type { Files } from '../../seams/local-files.js';

const MAX_INSTRUCTION_BYTES = 64 * 1024;

interface ReadOptions {
  maxBytes?: number;
  /** Whether to remove the white space at both ends. */
  trim?: boolean;
}

/** Reads the start of a UTF-8 file, with LF line endings. The default options suit a file of instructions. */
export async function readText(
  files: Files,
  path: string,
  { maxBytes = MAX_INSTRUCTION_BYTES, trim = true }: ReadOptions = {},
): Promise<{ text: string; isCut: boolean }> {
  let bytes = Buffer.alloc(0);
  for await (const chunk of files.read(path)) {
    bytes = Buffer.concat([bytes, chunk]);
    if (bytes.length > maxBytes) break;
  }

  const isCut = bytes.length > maxBytes;
  // With `stream`, a character that the cut has split is dropped and is not an error.
  const text = new TextDecoder('utf-8', { fatal: true }).decode(bytes.subarray(0, maxBytes), { stream: isCut });
  return { text: normalizeLineEndings(trim ? text.trim() : text), isCut };
}

/** Words the warning for a file that could not be used, as one sentence. */
export function skippedWarning(path: string, cause: unknown): string {
  const [firstLine = ''] = describeReadError(cause).split('\n');
  return `${path} was skipped: ${firstLine.replace(/[.:]$/, '')}.`;
}
