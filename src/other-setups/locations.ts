import { existsSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Environment } from '../platform/files/home.js';
import { isWithin } from '../platform/files/path-ancestry.js';

/** The user's home folder, which `~` stands for. */
export function userHome(env: Environment): string {
  return resolve(env.HOME || homedir());
}

/** The folder of the user's own files for Claude Code: `$CLAUDE_CONFIG_DIR`, or else `~/.claude`. */
export function claudeHome(env: Environment): string {
  return resolve(env.CLAUDE_CONFIG_DIR || join(userHome(env), '.claude'));
}

/** Whether that folder exists in a workspace, or is reached through it. A command could then have made its files. */
export function isClaudeHomeIn(env: Environment, cwd: string): boolean {
  const folder = claudeHome(env);
  return existsSync(folder) && [folder, realpathSync(folder)].some((path) => isWithin(path, cwd));
}

/** The folder of the settings that an administrator gives Claude Code. */
export const CLAUDE_MANAGED_FOLDER =
  process.platform === 'darwin' ? '/Library/Application Support/ClaudeCode' : '/etc/claude-code';

/** The file in which Claude Code lists the user's MCP servers. It is `~/.claude.json`, unless the folder was moved. */
export function claudeStateFile(env: Environment): string {
  return resolve(env.CLAUDE_CONFIG_DIR || userHome(env), '.claude.json');
}

/** The folder of the user's own files for Codex: `$CODEX_HOME`, or else `~/.codex`. */
export function codexHome(env: Environment): string {
  return resolve(env.CODEX_HOME || join(userHome(env), '.codex'));
}
