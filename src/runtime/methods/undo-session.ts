import { isImportedHistory, locateWorkspace, openWorkspace } from '../../changes/open-workspace.js';
import { withReadOnlyWorld, withWorld } from '../../changes/own-world.js';
import { RemoteFiles } from '../../changes/remote-files.js';
import { historyToUndo, type Undo, type UndoOptions, undo } from '../../changes/undo.js';
import { readInterruptedWork } from '../../core/files/recorder/recording-folder.js';
import { WorkspaceRecorder } from '../../core/files/recorder/workspace-recorder.js';
import { LogWriter } from '../../core/log/log-writer.js';
import { VerbatimError } from '../../events/errors.js';
import type { Rights } from '../../events/rights.js';
import type { Data } from '../../events/vocabulary.js';
import type { Store } from '../../seams/store.js';
import type { World } from '../../seams/world.js';
import type { LiveSession } from '../../session/live-session.js';
import { ownPlaces } from '../../session/recording.js';
import type { SessionServices } from '../../session/services.js';
import { learnKeys } from '../learn-keys.js';

/** What the work on files needs of a runtime. */
export interface FileServices {
  services: SessionServices;
  liveStore(): Store;
  findOpen(session: string): Promise<LiveSession | undefined>;
}

/** Undoes changes of a session that is closed, or that this runtime holds open. */
export async function undoSession(runner: FileServices, session: string, options: UndoOptions): Promise<Undo> {
  const { readOnly } = runner.liveStore();
  if (readOnly) throw new VerbatimError('store_unavailable', readOnly);

  const open = await runner.findOpen(session);
  return open ? undoOpen(runner.services, open, options) : undoClosed(runner.services, session, options);
}

async function undoOpen({ configLoader }: SessionServices, session: LiveSession, options: UndoOptions): Promise<Undo> {
  const { id, recorder } = session;
  if (!recorder) throw new VerbatimError('unavailable', `Session ${id} has no file history: recording is off.`);
  if (options.cwd !== undefined) throw new VerbatimError('usage', `Session ${id} is open, and has its workspace.`);
  if (session.isBusy) throw new VerbatimError('session_in_use', `Session ${id} is at work. Wait for it, or cancel it.`);

  return recorder.whilePaused(async () => {
    const history = await historyToUndo(recorder.log);
    const { configured } = history;
    // The user has opened the session in this folder, whoever wrote its log.
    const { cwd, ssh } = configured.settings;
    const files = ssh ? new RemoteFiles(session.world) : await openWorkspace(configLoader, cwd, configured);
    return undo(recorder.log, history, files, options);
  });
}

async function undoClosed(services: SessionServices, session: string, options: UndoOptions): Promise<Undo> {
  const { configLoader, store } = services;
  // An undo logs the files that it replaces, and must know which of them hold a key.
  const credentials = await learnKeys(services);
  const log = await LogWriter.open(services, session);
  try {
    await recordInterruptedWork(services, log);
    const history = await historyToUndo(log);
    const { configured } = history;
    const isImported = await isImportedHistory(store, history);

    if (configured.settings.ssh && !isImported && options.cwd === undefined) {
      const place = { cwd: configured.settings.cwd, env: credentials.toolEnvironment(), rights: rightsOf(configured) };
      return await withWorld(configLoader, place, (world) => undo(log, history, new RemoteFiles(world), options));
    }
    const folder = locateWorkspace(configLoader, configured, { cwd: options.cwd, isImported });
    return await undo(log, history, await openWorkspace(configLoader, folder, configured), options);
  } finally {
    await log.close();
  }
}

function rightsOf({ settings, permissions }: Data<'session/configured'>): Rights {
  const { sandbox, ssh, sshConfig, deny = [] } = settings;
  return { sandbox, ssh, sshConfig, deny: [...deny, ...(permissions?.deny ?? [])] };
}

/** Logs what a call had done when its process was killed. Only a session that ran on this machine has left a note. */
async function recordInterruptedWork({ configLoader }: SessionServices, log: LogWriter): Promise<void> {
  const configured = log.state.headers.configured?.data;
  if (!configured) return;
  const { settings } = configured;
  const { cwd } = settings;
  const places = ownPlaces(configLoader.context, log.lease.session, cwd, true);
  if (!readInterruptedWork(places.folder)) return;

  const place = { ...places, log, root: cwd, rights: rightsOf(configured), isLocal: true, mayRunGit: true };
  // A recorder catches up as it closes.
  const catchUp = (world: World) => new WorkspaceRecorder({ ...place, world }).close();
  await withReadOnlyWorld(configLoader, { cwd, trusted: settings }, catchUp);
}
