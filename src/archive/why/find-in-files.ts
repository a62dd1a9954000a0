import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { asObject, asString } from '../../events/fields.js';
import { parseObject } from '../../events/json.js';
import { searchPattern } from '../../events/text-search.js';

/** The first line of a file that holds a text. */
export interface FileHit {
  path: string;
  line: number;
}

const TIMEOUT_MS = 10_000;
const OPTIONS = ['--no-config', '--no-messages', '--hidden', '--glob=!.git', '--json', '--multiline', '--max-count=1'];

/** Searches files, and folders less what git ignores. A search that runs out of time or room gives what it has. */
export async function findInFiles(paths: string[], text: string, ignoreCase = false): Promise<FileHit[]> {
  const { rgPath } = await import('@vscode/ripgrep');
  const caseOption = ignoreCase ? '--ignore-case' : '--case-sensitive';
  // No argument can hold a NUL.
  const pattern = searchPattern(text).replaceAll('\0', '\\x00');
  const words = [...OPTIONS, caseOption, '--max-filesize=5M', '--regexp', pattern, '--', ...paths];
  // Ripgrep also exits with an error when it finds nothing, or cannot read one of the files.
  const { stdout } = await promisify(execFile)(rgPath, words, { timeout: TIMEOUT_MS, maxBuffer: 2 ** 24 }).catch(
    asObject,
  );

  const hits = new Map<string, FileHit>();
  for (const line of asString(stdout).split('\n')) {
    const message = parseObject(line);
    const data = asObject(message?.data);
    const path = asString(asObject(data.path).text);
    if (message?.type === 'match' && path && !hits.has(path)) hits.set(path, { path, line: Number(data.line_number) });
  }
  return [...hits.values()];
}
