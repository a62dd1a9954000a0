import { randomBytes } from 'node:crypto';
import { realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, relative } from 'node:path';
import { VerbatimError } from '../../events/errors.js';
import type { Settings } from '../../events/settings.js';
import { type Environment, resolveHome } from '../../platform/files/home.js';
import { isWithin } from '../../platform/files/path-ancestry.js';
import { findRepository } from '../../providers/world/sandbox/git/repository.js';
import { CopyFolder } from './copy-folder.js';

/** Fails with why a child cannot be isolated. */
export function refuseIsolation(reason: string): never {
  throw new VerbatimError('usage', `An agent cannot be isolated here, because ${reason}. Delegate without isolated.`);
}

/**
 * Gives the settings that put a new child in a copy of its parent's workspace, which is not made yet. If the workspace
 * is a part of a repository, the copy is of the whole, because tests often need the rest.
 */
export function placeInNewCopy({ cwd, copyOf = [] }: Settings, env: Environment): Pick<Settings, 'cwd' | 'copyOf'> {
  const folder = new CopyFolder(resolveHome(env), randomBytes(6).toString('hex'));
  const homes = [realHome(env), folder.path];
  const holdsHome = (path: string) => homes.some((home) => isWithin(home, path));
  if (holdsHome(cwd)) refuseIsolation("the workspace holds the user's home folder or Verbatim's");

  const repository = findRepository(cwd)?.root ?? cwd;
  const isOuterCopy = CopyFolder.list(resolveHome(env)).some(({ path }) => path === repository);
  const top = holdsHome(repository) || isOuterCopy ? cwd : repository;
  return { cwd: join(folder.files, relative(top, cwd)), copyOf: [cwd, ...copyOf] };
}

function realHome(env: Environment): string {
  const home = env.HOME || homedir();
  try {
    return realpathSync(home);
  } catch {
    return home;
  }
}
