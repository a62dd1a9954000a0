import { existsSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { CLAUDE_MANAGED_FOLDER, claudeHome, codexHome, isClaudeHomeIn } from '../../other-setups/locations.js';
import { exactPathPattern } from '../../permissions/path-rules.js';
import { type Environment, resolveHome } from '../../platform/files/home.js';
import { pathsFromRoot } from '../../platform/files/path-ancestry.js';
import { projectFolders } from '../../platform/files/project-folders.js';
import { CLAUDE_HOOKS_ROW } from '../../plugins/claude-hooks/hook.js';
import type { FileTracker } from '../layers/file-tracker.js';
import { type Layer, layerFromChanges, layerFromConfig } from '../layers/layer.js';
import { isTrusted, type ProjectTrust, trustAdvice, trustListPath } from '../layers/project.js';
import { collectHooks } from './claude-hooks.js';
import { type ClaudeSettings, readClaudeSettings } from './claude-settings.js';
import { listFiles, readCodexFolder } from './codex-files.js';
import { EarlierReads, type ProjectFolders } from './earlier-reads.js';
import type { FileScope, ImportedFile } from './imported-file.js';

/** Where a folder of a project has rules for other programs. */
export const PROJECT_RULE_FILES = ['.claude/settings.json', '.claude/settings.local.json', '.codex/rules'];

interface SettingsPlace {
  path: string;
  scope: FileScope;
}

/**
 * Reads the rules and hooks that the user has for Claude Code and Codex, as one layer for each file. A folder that
 * does not exist is not watched, so that it costs nothing at each step.
 */
export async function loadImportedRules(
  env: Environment,
  trust: ProjectTrust,
  tracker: FileTracker,
  earlier = new EarlierReads(),
): Promise<Layer[]> {
  const { cwd } = trust;
  earlier.folders ??= cwd ? findFolders(cwd) : { own: [], outer: [] };
  const { own, outer } = earlier.folders;
  const inProject = cwd ? [...projectPlaces(env, cwd, outer, true), ...projectPlaces(env, cwd, own, false)] : [];
  const places = [...userPlaces(env, cwd), ...inProject, ...managedPlaces()];

  const claude: ClaudeSettings[] = [];
  for (const { path, scope } of places.filter((place) => tracker.use(place.path))) {
    const read = await readClaudeSettings(path, scope, earlier.settings.get(path));
    earlier.settings.set(path, read.settings);
    claude.push(read);
  }

  const hookLayers = loadHooks(claude, resolveHome(env), trust, tracker);

  const codexFolders = new Set([codexHome(env), ...[...outer, ...own].map((folder) => join(folder, '.codex'))]);
  const codex = [...codexFolders].filter(existsSync).flatMap((folder) => readCodexFolder(folder, tracker));

  const files = earlier.withEarlierRules([...claude.map(({ file }) => file), ...codex]);
  tracker.notices.push(...files.flatMap(({ warnings }) => warnings));
  return [...files.map(toLayer), ...hookLayers];
}

/** A command can make a `.git` in the workspace, so the rules of the repositories around it hold too. */
function findFolders(cwd: string): ProjectFolders {
  const own = projectFolders(cwd);
  const above = pathsFromRoot(cwd).slice(0, -own.length);
  const outermost = above.findIndex((folder) => existsSync(join(folder, '.git')));
  // Claude Code keeps its worktrees in this folder, and each has the repository's settings already.
  const isClaudesWorktree = own[0]?.includes('/.claude/worktrees/');
  return { own, outer: outermost < 0 || isClaudesWorktree ? [] : above.slice(outermost) };
}

/** Gives the layer that starts the plugin for the hooks, if there are any to run. */
function loadHooks(settings: ClaudeSettings[], home: string, trust: ProjectTrust, tracker: FileTracker): Layer[] {
  const hooks = collectHooks(settings, {
    isTrusted(path) {
      tracker.watch(trustListPath(home));
      return isTrusted(home, trust, path);
    },
    advice: trustAdvice(trust.cwd ?? '.'),
  });
  if (hooks.length === 0) return [];

  // A command that could change a hook's script could get past the hook.
  for (const { file } of settings) tracker.use(join(dirname(file.path), 'hooks'));

  const origin = settings.flatMap(({ file, settings }) => (settings.hooks ? file.path : [])).join('; ');
  const config = { value: { hooks }, at: () => origin };
  return [layerFromChanges(origin, [{ verb: 'insert', id: CLAUDE_HOOKS_ROW, config }])];
}

function userPlaces(env: Environment, cwd: string | undefined): SettingsPlace[] {
  const folder = claudeHome(env);
  if (!existsSync(folder)) return [];
  const isInWorkspace = cwd !== undefined && isClaudeHomeIn(env, cwd);
  const scope: FileScope = { owner: 'user', isInWorkspace, anchor: exactPathPattern(folder), starts: ['.'] };
  return [{ path: join(folder, 'settings.json'), scope }];
}

function projectPlaces(env: Environment, cwd: string, folders: string[], isOuter: boolean): SettingsPlace[] {
  const placesIn = (folder: string): SettingsPlace[] => {
    const anchor = relative(cwd, folder) || '.';
    const scope: FileScope = {
      owner: 'project',
      isInWorkspace: true,
      isOuter,
      anchor,
      starts: [anchor],
      project: { folder, fromWorkspace: anchor },
    };
    // Claude Code keeps local settings at the repository's root, but reads their paths from where it was started.
    const localStarts = [...new Set([anchor, '.'])];
    return [
      { path: join(folder, '.claude/settings.json'), scope },
      { path: join(folder, '.claude/settings.local.json'), scope: { ...scope, starts: localStarts } },
    ];
  };
  return folders
    .filter((folder) => existsSync(join(folder, '.claude')))
    .flatMap(placesIn)
    .filter(({ path }) => path !== join(claudeHome(env), 'settings.json'));
}

function managedPlaces(): SettingsPlace[] {
  if (!existsSync(CLAUDE_MANAGED_FOLDER)) return [];
  const dropIns = listFiles(join(CLAUDE_MANAGED_FOLDER, 'managed-settings.d'), '.json');
  const scope: FileScope = { owner: 'managed', isInWorkspace: false, anchor: '.', starts: ['.'] };
  return [join(CLAUDE_MANAGED_FOLDER, 'managed-settings.json'), ...dropIns].map((path) => ({ path, scope }));
}

function toLayer({ path, rules, finding }: ImportedFile): Layer {
  return { ...layerFromConfig(path, {}), imported: { rules, finding } };
}
