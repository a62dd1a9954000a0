import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../events/errors.js';
import { normalizeLineEndings, readOptionalTextFile } from '../../platform/files/text-file.js';
import type { FileTracker } from '../layers/file-tracker.js';
import { readCodexRules } from './codex-rules.js';
import { ImportedFile } from './imported-file.js';

const HOOKS_TABLE = /^\s*\[+\s*hooks\b/m;
const PERMISSIONS_TABLE = /^\s*\[+\s*permissions\b/m;

/** Reads the rules in one of Codex's folders, and reports the hooks and denials there that Verbatim does not have. */
export function readCodexFolder(folder: string, tracker: FileTracker): ImportedFile[] {
  const rulesFolder = join(folder, 'rules');
  tracker.use(rulesFolder);
  const ruleFiles = listFiles(rulesFolder, '.rules').map((path) => readFile(path, tracker, readCodexRules));
  const hooks = readFile(join(folder, 'hooks.json'), tracker, reportHooks);
  const config = readFile(join(folder, 'config.toml'), tracker, reportConfig);

  const worthReporting = [hooks, config].filter((file) => file.warnings.length > 0);
  return [...ruleFiles, ...worthReporting];
}

/** Lists the files in a folder that have this ending. A folder that cannot be listed has none. */
export function listFiles(folder: string, ending: string): string[] {
  try {
    const names = readdirSync(folder).filter((name) => name.endsWith(ending) && !name.startsWith('.'));
    return names.sort().map((name) => join(folder, name));
  } catch {
    return [];
  }
}

function readFile(path: string, tracker: FileTracker, read: (file: ImportedFile, text: string) => void): ImportedFile {
  const file = new ImportedFile(path);
  tracker.use(path);
  try {
    const text = readOptionalTextFile(path);
    if (text !== undefined) read(file, normalizeLineEndings(text));
  } catch (error) {
    file.failToRead(messageOf(error));
  }
  return file;
}

function reportHooks(file: ImportedFile): void {
  file.fail("Codex's hooks are not run");
}

function reportConfig(file: ImportedFile, text: string): void {
  if (HOOKS_TABLE.test(text)) reportHooks(file);
  if (PERMISSIONS_TABLE.test(text)) file.fail('what its permission profiles deny is not denied here');
}
