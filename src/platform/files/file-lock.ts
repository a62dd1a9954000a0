import { mkdirSync, rmSync, statSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { systemCode } from '../../events/errors.js';

const RETRY_MS = 50;

/**
 * Runs the work while no other process holds the lock at this path. The work must end within `maxHoldMs`: an older
 * lock counts as that of a dead process, and is taken over.
 */
export async function withFileLock<T>(path: string, maxHoldMs: number, work: () => Promise<T>): Promise<T> {
  while (!tryToLock(path)) {
    const stats = statSync(path, { throwIfNoEntry: false });
    // The clock may also have been set back.
    const isAbandoned = stats !== undefined && Math.abs(Date.now() - stats.mtimeMs) > maxHoldMs;
    if (isAbandoned) unlock(path);
    else await delay(RETRY_MS);
  }

  try {
    return await work();
  } finally {
    unlock(path);
  }
}

function tryToLock(path: string): boolean {
  try {
    mkdirSync(path);
    return true;
  } catch (error) {
    if (systemCode(error) === 'EEXIST') return false;
    throw error;
  }
}

function unlock(path: string): void {
  rmSync(path, { recursive: true, force: true });
}
