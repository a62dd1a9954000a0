import { existsSync, mkdirSync, realpathSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { messageOf, VerbatimError } from '../../events/errors.js';

/** Writes a file atomically, by default so that only its owner can read it. If the path is a link, its target is written. */
export function replaceFile(path: string, text: string, mode = 0o600): void {
  try {
    const target = existsSync(path) ? realpathSync(path) : path;
    mkdirSync(dirname(target), { recursive: true, mode: 0o700 });
    writeThenRename(target, text, mode);
  } catch (error) {
    throw new VerbatimError('config', `Cannot write ${path}: ${messageOf(error)}`);
  }
}

function writeThenRename(target: string, text: string, mode: number): void {
  const temporary = `${target}.${process.pid}`;
  try {
    writeFileSync(temporary, text, { mode });
    renameSync(temporary, target);
  } finally {
    rmSync(temporary, { force: true });
  }
}
