import { existsSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute } from 'node:path';
import { wasImported } from '../archive/exports/import-mark.js';
import type { ConfigLoader } from '../config/composition/config-loader.js';
import { loadRowCode } from '../config/composition/prepare.js';
import { mountableRows } from '../config/composition/rows.js';
import { FileTracker } from '../config/layers/file-tracker.js';
import { workspace } from '../config/resolve-settings.js';
import { VerbatimError } from '../events/errors.js';
import type { Data, Event } from '../events/vocabulary.js';
import { compileSandboxDenials } from '../permissions/imported-paths.js';
import { withImportedRules } from '../permissions/imported-rules.js';
import type { PathAccess } from '../permissions/path-rules.js';
import { isWithin } from '../platform/files/path-ancestry.js';
import type { FileHistory } from '../projections/questions/file-history.js';
import { resolvePath } from '../providers/world/paths.js';
import { protectionOf } from '../providers/world/sandbox/is-protected.js';
import { localFiles } from '../seams/local-files.js';
import type { LogSource } from '../seams/store.js';
import { WorkspaceFiles } from '../workspace/workspace-files.js';

type Configured = Data<'session/configured'>;

const homeOf = ({ sources }: ConfigLoader) => sources.env.HOME || homedir();

/** Whether any of these events may have been written by a stranger. */
export async function anyImported(store: LogSource, events: Event[]): Promise<boolean> {
  const sessions = new Set(events.map(({ session }) => session));
  const marks = await Promise.all([...sessions].map((session) => wasImported(store, session)));
  return marks.includes(true);
}

export const isImportedHistory = (store: LogSource, { settings, baselines, changes }: FileHistory) =>
  anyImported(store, [...settings, ...baselines, ...changes]);

/** Whether a folder is the user's home folder, or is above that. */
export function holdsHome(configLoader: ConfigLoader, folder: string): boolean {
  const home = homeOf(configLoader);
  return isWithin(existsSync(home) ? realpathSync(home) : home, folder);
}

/**
 * Decides which folder a log's paths are relative to. An imported log can name any folder, so the user must confirm
 * it: by naming it as `cwd`, or by being in it, unless it is the home folder or above that.
 */
export function locateWorkspace(
  configLoader: ConfigLoader,
  { settings }: Configured,
  { cwd, isImported }: { cwd?: string; isImported: boolean },
): string {
  if (cwd !== undefined) return workspace(cwd);
  if (settings.ssh) {
    throw new VerbatimError('unavailable', `The files are on ${settings.ssh}, and here they must be on this machine.`);
  }

  const folder = workspace(settings.cwd);
  if (folder !== settings.cwd) {
    throw new VerbatimError('usage', `The workspace ${settings.cwd} now leads to ${folder}. Name it with --cwd.`);
  }
  const isConfirmed = folder === process.cwd() && !holdsHome(configLoader, folder);
  if (isImported && !isConfirmed) {
    const problem = `The session was imported, so its log is not trusted to choose the folder ${folder}.`;
    throw new VerbatimError('usage', `${problem} Name the workspace with --cwd.`);
  }
  return folder;
}

/** Opens a folder for writing, less what a sandbox would protect under today's config or the session's settings. */
export async function openWorkspace(
  configLoader: ConfigLoader,
  folder: string,
  configured: Configured,
): Promise<WorkspaceFiles> {
  const { settings, plugins } = configured;
  const logged = [
    ...(settings.patch ?? []),
    ...plugins.flatMap(({ from, sha256 }) => (from && sha256 && isAbsolute(from) ? [from] : [])),
  ];
  const guarded = [...(await filesInUse(configLoader, folder)), ...logged];
  const isProtected = await protectionOf(folder, configLoader.context, guarded);

  const isDenied = await deniedIn(configLoader, folder, configured, 'read', 'write');
  return new WorkspaceFiles(folder, (path) => isProtected(path) || isDenied(path));
}

/** Lists the config files and the plugins' code that a new session in the folder would load. */
async function filesInUse(configLoader: ConfigLoader, cwd: string): Promise<string[]> {
  const tracker = new FileTracker();
  const { rows } = await configLoader.resolve({ cwd, otherSetups: true }, tracker);
  for (const row of mountableRows(rows)) {
    // The agent may have broken the plugin, which is no reason to refuse an undo.
    if (row.code) await loadRowCode(row, row.code, configLoader.sources.env, tracker).catch(() => {});
  }
  return [...tracker.used];
}

/** Gives a test for the absolute paths that the session's rules, or today's, keep from these kinds of access. */
export async function deniedIn(
  configLoader: ConfigLoader,
  cwd: string,
  { settings, permissions, importedRules }: Configured,
  ...kinds: PathAccess[]
): Promise<(absolutePath: string) => boolean> {
  const resolve = (path: string) => resolvePath(cwd, homeOf(configLoader), path);
  const realpath = (path: string) => localFiles.realpath(resolve(path));
  const deny = [settings, permissions, configLoader.defaults.permissions].flatMap((rights) => rights?.deny ?? []);
  const rights = withImportedRules({ ...settings, deny }, { allow: [], ask: [], deny: importedRules?.deny ?? [] });
  const resolver = { cwd, platform: process.platform, resolve, realpath };
  const rules = (await Promise.all(kinds.map((kind) => compileSandboxDenials(resolver, rights, kind)))).flat();
  return (path) => rules.some(({ covers }) => covers(path));
}
