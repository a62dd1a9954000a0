import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { parseObject } from '../../events/json.js';
import { claudeHome, isClaudeHomeIn } from '../../other-setups/locations.js';
import { type Environment, resolveHome } from '../../platform/files/home.js';
import { isWithin } from '../../platform/files/path-ancestry.js';
import { projectFolders } from '../../platform/files/project-folders.js';
import { replaceFile } from '../../platform/files/replace-file.js';
import { readOptionalTextFile } from '../../platform/files/text-file.js';
import { parseLocated } from '../../platform/files/yaml-file.js';
import { shellQuote } from '../../platform/quote.js';
import type { FileTracker } from './file-tracker.js';
import { configPath } from './schema.js';

/** The config files that a folder of a project may have, in the order in which they apply. */
export const PROJECT_FILES = ['.mcp.json', '.verbatim/config.yaml'];

/** The config files that a folder of a project may have for other programs. They can start hooks and servers. */
const OTHER_CONFIG_FILES = ['.claude/settings.json', '.claude/settings.local.json', '.codex/config.toml'];

/** The files and folders of instructions, commands and skills. The agent may edit these, unlike a config in use. */
const PROMPT_PATHS = [
  '.verbatim/commands',
  '.verbatim/skills',
  '.agents/skills',
  '.claude/commands',
  '.claude/skills',
  '.claude/rules',
  '.claude/CLAUDE.md',
  'AGENTS.md',
  'AGENTS.override.md',
  'CLAUDE.md',
  'CLAUDE.local.md',
  'GEMINI.md',
  '.codex/skills',
];

/** What each file of instructions, command or skill does that needs trust, such as `run git status`, by its path. */
export type FileActions = Record<string, string[]>;

interface TrustList {
  /** The config files that are trusted, whatever they say later. */
  files: string[];
  actions: FileActions;
}

/** What decides whether a session trusts a project's file. */
export interface ProjectTrust {
  /** The workspace, if it is on this machine. */
  cwd?: string;
  /** The project files that are trusted for this run only. */
  trusted?: string[];
}

/** The file that lists what the user has trusted. */
export const trustListPath = (home: string) => join(home, 'trusted.json');

function projectPaths(home: string, cwd: string, names: string[]): string[] {
  return projectFolders(cwd)
    .flatMap((folder) => names.map((name) => join(folder, name)))
    .filter((path) => path !== configPath(home));
}

/** Returns the paths in a project that the user can trust, whether or not they exist. */
export function trustablePaths(env: Environment, cwd: string): string[] {
  return [...configPaths(env, cwd), ...projectPaths(resolveHome(env), cwd, PROMPT_PATHS)];
}

/** The user's own settings for Claude Code are among a project's config files where they lie in its workspace. */
function configPaths(env: Environment, cwd: string): string[] {
  const inProject = projectPaths(resolveHome(env), cwd, [...PROJECT_FILES, ...OTHER_CONFIG_FILES]);
  const usersOwn = isClaudeHomeIn(env, cwd) ? [join(claudeHome(env), 'settings.json')] : [];
  return [...new Set([...inProject, ...usersOwn])];
}

/** Whether the user has trusted a project's config file. Nothing on another machine is trusted. */
export function isTrusted(home: string, { cwd, trusted = [] }: ProjectTrust, path: string): boolean {
  return cwd !== undefined && [...trusted, ...readTrustList(home).files].includes(path);
}

/**
 * Whether the user has trusted a project's instructions, command or skill with an action. A sandboxed command can
 * rewrite such a file, so trust that outlasts a run covers only what the file did when the user gave it.
 */
export function isActionTrusted(home: string, trust: ProjectTrust, path: string, action: string): boolean {
  if (trust.cwd === undefined) return false;
  if (trust.trusted?.some((entry) => isWithin(path, entry))) return true;
  return readTrustList(home).actions[path]?.includes(action) ?? false;
}

/**
 * Trusts the config files that a project has now, and these actions, and returns the files concerned. A file that
 * appears later is not trusted, because a sandboxed command could have made it.
 */
export function giveTrust(env: Environment, cwd: string, actions: FileActions): string[] {
  const home = resolveHome(env);
  const paths = trustablePaths(env, cwd);
  const kept = withoutPaths(readTrustList(home), paths, paths);
  const present = configPaths(env, cwd).filter((path) => existsSync(path));
  writeTrustList(home, { files: [...kept.files, ...present], actions: { ...kept.actions, ...actions } });
  return [...present, ...Object.keys(actions).sort()];
}

/** Takes back the trust in a project's config files, and in every action in its repository. Returns the files. */
export function revokeTrust(env: Environment, cwd: string): string[] {
  const home = resolveHome(env);
  const before = readTrustList(home);
  const paths = trustablePaths(env, cwd);
  const after = withoutPaths(before, paths, projectFolders(cwd));
  writeTrustList(home, after);

  const withActions = Object.keys(before.actions).filter((path) => !after.actions[path]);
  return [...paths.filter((path) => before.files.includes(path)), ...withActions.sort()];
}

/** Leaves out these config files, and the actions of whatever is in these places. */
function withoutPaths({ files, actions }: TrustList, configFiles: string[], places: string[]): TrustList {
  const elsewhere = Object.entries(actions).filter(([path]) => !places.some((place) => isWithin(path, place)));
  return { files: files.filter((path) => !configFiles.includes(path)), actions: Object.fromEntries(elsewhere) };
}

/** Keeps commands from changing the trusted config of other programs, in a session that does not use it. */
export function guardOtherConfig(tracker: FileTracker, home: string, cwd: string): void {
  const present = projectPaths(home, cwd, OTHER_CONFIG_FILES).filter((path) => existsSync(path));
  for (const path of present) {
    if (isTrusted(home, { cwd }, path)) tracker.use(path);
  }
}

/** Returns the project's config files that are trusted, and adds a notice for each one that is not. */
export function trustedProjectFiles(
  tracker: FileTracker,
  home: string,
  cwd: string,
  trustedForRun: string[],
): string[] {
  const present = projectPaths(home, cwd, PROJECT_FILES).filter((path) => tracker.watch(path));
  if (present.length === 0) return [];

  tracker.watch(trustListPath(home));
  const trusted = [...trustedForRun, ...readTrustList(home).files];
  const ignored = present.filter((path) => !trusted.includes(path));
  for (const path of ignored) {
    tracker.notices.push(`${path} is ignored, because it could run code or redirect a key. ${trustAdvice(cwd)}`);
  }
  return present.filter((path) => trusted.includes(path));
}

/** The sentence that tells the user how to trust a workspace's config. */
export function trustAdvice(cwd: string): string {
  return `If you trust it, run: verbatim trust ${shellQuote(cwd)}`;
}

function readTrustList(home: string): TrustList {
  const path = trustListPath(home);
  const text = readOptionalTextFile(path);
  if (text === undefined) return { files: [], actions: {} };

  const actions = z.record(z.string(), z.array(z.string())).default({});
  const schema = z.object({ files: z.array(z.string()), actions });
  return parseLocated(schema, { value: parseObject(text), at: () => path });
}

function writeTrustList(home: string, list: TrustList): void {
  replaceFile(trustListPath(home), `${JSON.stringify(list, null, 2)}\n`);
}
