import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

/** Environment variables, in the shape of `process.env`. */
export type Environment = Record<string, string | undefined>;

/** Returns the folder that holds the user's config, keys and store: `$VERBATIM_HOME`, or else `~/.verbatim`. */
export function resolveHome(env: Environment): string {
  return resolve(env.VERBATIM_HOME || join(env.HOME || homedir(), '.verbatim'));
}

/** Returns the path of the SQLite store that is used when the user names no other. */
export function defaultStorePath(env: Environment): string {
  return join(resolveHome(env), 'sessions.db');
}

/** Returns the folder in which each open session keeps the copies that it needs to record changes to files. */
export function recordingFolders(verbatimHome: string): string {
  return join(verbatimHome, 'file-copies');
}

/** Returns the folder that holds the copy of the workspace of each isolated child. */
export function isolatedFolders(verbatimHome: string): string {
  return join(verbatimHome, 'isolated');
}
