import { existsSync, realpathSync } from 'node:fs';
import { delimiter, dirname, isAbsolute, resolve } from 'node:path';
import { messageOf, VerbatimError } from '../../../events/errors.js';
import { isWithin } from '../../../platform/files/path-ancestry.js';
import type { WorldPlace } from '../../../seams/world.js';
import { resolvePath } from '../paths.js';
import { READ_AND_RUN_SCRIPT } from '../remote/backend.js';
import { READY } from '../remote/control-process.js';
import { DEFINE_END } from '../remote/scripts.js';
import type { Runner } from './runners.js';

const FILE_SYSCALL = /^(mkdir|mkdtemp|open)$/;

/**
 * Returns the script of a sandbox's first process. It runs the scripts of `setup`, and then reads the names of
 * channels and forks a subshell for each.
 */
export const launcherScript = (tag: string, setup: string[]): string => `${DEFINE_END}
${setup.join('\n')}
echo ${READY}
exec >/dev/null 2>&1

# Without job control, the subshells would ignore Ctrl-C.
set -m
while IFS= read -rd '' __base; do
  (set +m; ${READ_AND_RUN_SCRIPT}) <"$__base.0" >"$__base.1" 2>"$__base.2" &
  disown
done

# When process 1 of a namespace ends, the kernel ends all the others. Elsewhere this script must.
[ $$ = 1 ] || __end ${tag}`;

/**
 * Finds a program on the PATH, outside the folders that commands can write to. npm puts the workspace's own programs
 * on the PATH, and a command could leave a runner there that confines nothing.
 */
export function findTrustedProgram(program: string, { cwd, env, rights }: WorldPlace, home: string): string {
  const granted = (rights.writable ?? []).map((path) => resolvePath(cwd, home, path));
  const untrusted = [cwd, ...granted].filter((folder) => folder !== '/' && existsSync(folder));
  const isTrusted = (path: string) =>
    !untrusted.some((folder) => isWithin(realpathSync(dirname(path)), realpathSync(folder)));

  const found = (env.PATH ?? '/usr/bin:/bin')
    .split(delimiter)
    .filter(isAbsolute)
    .map((folder) => resolve(folder, program))
    .find((path) => existsSync(path) && isTrusted(path));
  if (!found) throw new Error(`${program} is not on the PATH`);
  return found;
}

/** Returns the user's variables with the sandbox's own in their place. */
export function sandboxEnvironment(env: Record<string, string>, own: Record<string, string>): Record<string, string> {
  // npm reads its variables in either case, so the user's could override the sandbox's.
  const { NPM_CONFIG_CACHE, ...inherited } = env;
  return { ...inherited, ...own };
}

/** Turns whatever kept a sandbox from starting into an error that names the remedy. */
export function explainLaunchFailure(error: unknown, runner: Runner | undefined): VerbatimError {
  if (error instanceof VerbatimError) return error;

  const isAboutFiles = error instanceof Error && 'syscall' in error && FILE_SYSCALL.test(String(error.syscall));
  const remedy = isAboutFiles ? 'Make that folder writable, or free some space on its disk.' : runner?.remedy;
  const advice = `${remedy ?? ''} Or give --sandbox off, and commands run with your own rights.`;
  return new VerbatimError('sandbox_unavailable', `The sandbox cannot start: ${messageOf(error)}. ${advice.trim()}`);
}
