import { mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { setTimeout as delay } from 'node:timers/promises';
import type { SettingsChange } from '../../config/resolve-settings.js';
import { scriptRunner } from '../../core/files/recorder/tracker.js';
import type { LogWriter } from '../../core/log/log-writer.js';
import { putAway, putAwayAbandoned } from '../../delegation/isolation/clean-up.js';
import { CopyFolder } from '../../delegation/isolation/copy-folder.js';
import { IsolatedCopy } from '../../delegation/isolation/isolated-copy.js';
import { finishCutOffMerge } from '../../delegation/isolation/merge-back.js';
import { placeInNewCopy, refuseIsolation } from '../../delegation/isolation/new-copy.js';
import type { NewChild } from '../../delegation/new-child.js';
import { VerbatimError } from '../../events/errors.js';
import { compileSandboxDenials } from '../../permissions/imported-paths.js';
import { compilePathRules } from '../../permissions/path-rules.js';
import { type Environment, resolveHome } from '../../platform/files/home.js';
import { resolvePath } from '../../providers/world/paths.js';
import { listStoreFiles } from '../../providers/world/sandbox/protected-paths.js';
import { localFiles } from '../../seams/local-files.js';
import { viewRepository } from '../../workspace/git-files.js';
import type { CheckedSetup } from './check-setup.js';
import type { Opening, Parent } from './opening.js';
import type { RequestedSettings } from './plugins.js';

/** Another process may be putting the copy away after a kill. */
const CLAIM = { attempts: 100, pauseMs: 100 };

/**
 * Claims the folder of the copy that an isolated child works in, and sets the workspace of a new one. Gives nothing for
 * any other session, such as a child that shares the copy which its parent has open.
 */
export async function claimCopy(
  { services, placement, cleanup }: Opening,
  log: LogWriter | undefined,
  { current, change }: RequestedSettings,
): Promise<CopyFolder | undefined> {
  const { parent, newChild } = placement;
  const { env } = services.configLoader.context;
  if (!parent) cleanup.add('abandoned copies', () => putAwayAbandoned(resolveHome(env)));
  else if (newChild?.lineage.isolated) Object.assign(change, placeChild(parent, newChild, env));

  const cwd = change.cwd ?? current?.cwd;
  if (!cwd || !(change.copyOf ?? current?.copyOf)) return undefined;

  const folder = CopyFolder.holding(resolveHome(env), cwd);
  // The session has been moved to another workspace.
  if (!folder) change.copyOf = null;
  const isChild = parent !== undefined || log?.state.headers.created?.root !== undefined;
  if (!folder || !isChild || parent?.member.settings?.cwd === cwd) return undefined;

  await waitForClaim(folder);
  cleanup.add('copy', () => putAway(folder).catch(() => {}));
  mkdirSync(cwd, { recursive: true });
  return folder;
}

function placeChild(parent: Parent, { settings }: NewChild, env: Environment): SettingsChange {
  if (settings.ssh) refuseIsolation(`the workspace is on ${settings.ssh}`);
  if (!parent.recorder.place.isLocal) refuseIsolation('a plugin provides the workspace');
  return placeInNewCopy(settings, env);
}

async function waitForClaim(folder: CopyFolder): Promise<void> {
  for (let attempt = 0; attempt < CLAIM.attempts; attempt++) {
    if (await folder.claim()) return;
    await delay(CLAIM.pauseMs);
  }
  throw new VerbatimError('session_in_use', `Another session is working in the copy ${folder.files}.`);
}

/** Copies the parent's files into a claimed folder. */
export async function makeCopy(opening: Opening, folder: CopyFolder, setup: CheckedSetup): Promise<IsolatedCopy> {
  const { parent, newChild } = opening.placement;
  const { settings, rights, identity } = setup;
  const [workspace = settings.cwd] = settings.copyOf ?? [];
  const signal = newChild?.signal ?? new AbortController().signal;

  // A merge that cannot be finished is tried anew when the child next completes a turn.
  if (parent && !newChild) await finishCutOffMerge(identity.id, await parent.mergeTarget()).catch(() => {});

  const { env, storePath } = opening.services.configLoader.context;
  const home = env.HOME || homedir();
  const resolve = (path: string) => resolvePath(workspace, home, path);
  const source = { cwd: workspace, platform: process.platform, resolve, realpath: localFiles.realpath };
  const denied = await compileSandboxDenials(source, rights, 'read');
  // A rule that starts at the home folder names only the original, so the child would read a copy unasked.
  const asksByHome = rights.ask?.filter((rule) => /(^|\(\s*)~/.test(rule)) ?? [];
  const withheld = [...denied, ...(await compilePathRules(source, asksByHome, 'read'))];
  // The sandbox hides the store where it is, and would not know a copy of it.
  const storeFiles = listStoreFiles(await localFiles.realpath(storePath).catch(() => storePath));

  return IsolatedCopy.make(folder, settings.cwd, {
    workspace,
    signal,
    git: parent && (await viewRepository(scriptRunner(parent.recorder.place, signal))),
    canLink: rights.sandbox !== 'off' && !identity.externalAgent,
    isWithheld: (path) => storeFiles.includes(path) || withheld.some(({ covers }) => covers(path)),
  });
}
