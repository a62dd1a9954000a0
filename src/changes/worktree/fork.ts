import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { ConfigLoader } from '../../config/composition/config-loader.js';
import { scriptRunner } from '../../core/files/recorder/tracker.js';
import { type LogServices, LogWriter } from '../../core/log/log-writer.js';
import { VerbatimError } from '../../events/errors.js';
import { resolveHome } from '../../platform/files/home.js';
import { isWithin } from '../../platform/files/path-ancestry.js';
import { readBelow } from '../../workspace/disk.js';
import { listCommit, type RunScript, viewRepository } from '../../workspace/git-files.js';
import { describeGaps } from '../changes.js';
import {
  checkOwnsWorkspace,
  checkRecordedFrom,
  historyAt,
  type RecordedHistory,
  readFileLog,
  timeOfEvent,
} from '../history.js';
import { deniedIn, holdsHome, isImportedHistory, locateWorkspace, openWorkspace } from '../open-workspace.js';
import { withReadOnlyWorld } from '../own-world.js';
import type { SkippedFile } from '../versions.js';
import { carriedDenials } from './carried-rules.js';
import { type Baseline, baselineAt, filesAt, type KnownFile, presentFiles } from './files-at.js';
import { FolderFiller } from './fill-folder.js';
import { NewFolder } from './new-folder.js';
import { giveRepository } from './own-repository.js';

export interface WorktreeOptions {
  at?: number;
  /** A new or empty folder. It gets the files as they were at that event, and is the fork's workspace. */
  worktree: string;
  /** Where the origin's workspace is, if it has moved or the session was imported. */
  cwd?: string;
}

export interface WorktreeFork {
  session: string;
  /** The real path of the new folder. */
  worktree: string;
  /** The files that are left out, because a rule denies them or they are protected. */
  skipped: SkippedFile[];
  warnings: string[];
}

type Services = LogServices & { configLoader: ConfigLoader };

/** The moment that a fork starts from, and where its files can be had. */
interface Origin {
  at: number;
  history: RecordedHistory;
  baseline: Baseline | undefined;
  folders: [string, ...string[]];
  isImported: boolean;
}

/** The folder that is being built, and the way to ask git about the origin. */
interface Work {
  folder: NewFolder;
  run: RunScript;
}

const NEVER_WROTE = 'The session never wrote, so it recorded no files. The new folder has them as they are now.';

/** Starts a fork in a new folder that has the files as they were then. If that fails, nothing is left of either. */
export async function forkIntoFolder(
  services: Services,
  session: string,
  options: WorktreeOptions,
): Promise<WorktreeFork> {
  const origin = await readOrigin(services, session, options);
  const worktree = await NewFolder.locate(options.worktree);
  const { at, history, baseline } = origin;

  return withGit(services, origin, async (run) => {
    const files = baseline
      ? await recordedFiles(services, origin, baseline, run)
      : await copyOfNow(services, origin, run);
    const folder = new NewFolder(worktree);
    try {
      // The repository comes first, because its config says which files are protected.
      const repositoryGaps = await addRepository(services, origin, { folder, run });
      const filler = await prepareFiller(services, session, origin, { folder, run });
      const skipped = await filler.fill(files);
      folder.finish();
      const warnings = [...(baseline ? describeGaps(history, at) : [NEVER_WROTE]), ...repositoryGaps];
      return { session: await createFork(services, session, origin, worktree), worktree, skipped, warnings };
    } catch (error) {
      folder.discard();
      throw error;
    }
  });
}

async function readOrigin(
  { store, configLoader }: Services,
  session: string,
  options: WorktreeOptions,
): Promise<Origin> {
  const log = await readFileLog(store, session);
  await checkOwnsWorkspace(store, log);
  const at = options.at ?? log.state.seq;
  const history = historyAt(log, at);
  checkRecordedFrom(session, history, at);

  const baseline = baselineAt(history, at);
  const isImported = await isImportedHistory(store, history);
  const present = locateWorkspace(configLoader, history.configured, { cwd: options.cwd, isImported });
  const wasUnwatched =
    !history.settings.findLast(({ seq }) => seq <= at)?.data.settings.recordFiles && history.unrecordedUpTo > 0;
  if (baseline ? baseline.data.partial || wasUnwatched : holdsHome(configLoader, present)) {
    throw new VerbatimError('unavailable', `Session ${session} has no record of its whole workspace at event ${at}.`);
  }

  // A fork that has a folder of its own has its commit, and perhaps its files, in the workspace of its origin.
  const recorded = baseline?.data.workspace ?? present;
  const hasTwo = recorded !== present && !isImported && options.cwd === undefined && existsSync(recorded);
  return { at, history, baseline, isImported, folders: hasTwo ? [present, recorded] : [present] };
}

const folderWithCommit = ({ folders }: Origin) => folders[1] ?? folders[0];

/** No sandbox is started where git has nothing to say. */
function withGit<T>({ configLoader }: Services, origin: Origin, use: (run: RunScript) => Promise<T>): Promise<T> {
  const { baseline, history, isImported } = origin;
  if (baseline && !baseline.data.commit) return use(async () => undefined);

  const place = { cwd: folderWithCommit(origin), trusted: isImported ? undefined : history.configured.settings };
  return withReadOnlyWorld(configLoader, place, (world) =>
    use(scriptRunner({ world, mayRunGit: true }, new AbortController().signal)),
  );
}

async function recordedFiles({ store }: Services, { history, at }: Origin, baseline: Baseline, run: RunScript) {
  const { commit } = baseline.data;
  const committed = commit === undefined ? new Map() : await listCommit(run, commit);
  if (committed) return filesAt(store, history, { at, baseline, committed });

  const problem = `Git cannot read the commit ${commit}, which alone says what the unchanged files were.`;
  throw new VerbatimError('unavailable', `${problem} No folder or session was made.`);
}

async function copyOfNow({ configLoader }: Services, { folders: [root] }: Origin, run: RunScript) {
  const { env, storePath } = configLoader.context;
  const isPrivate = (path: string) => isWithin(path, resolveHome(env)) || path.startsWith(storePath);
  const paths = await presentFiles(root, await viewRepository(run), isPrivate);

  return new Map<string, KnownFile>(
    paths.map((path) => {
      const present = readBelow(root, path);
      return [path, present.type === 'link' ? present : { type: 'unkept', reason: 'no-copy' }];
    }),
  );
}

async function addRepository({ configLoader }: Services, origin: Origin, { folder, run }: Work): Promise<string[]> {
  const source = folderWithCommit(origin);
  const commit = origin.baseline ? origin.baseline.data.commit : 'HEAD';
  const isDenied = await deniedIn(configLoader, source, origin.history.configured, 'read');
  return giveRepository({ folder: source, run, commit, isDenied }, folder.draft);
}

async function prepareFiller(
  { store, configLoader }: Services,
  session: string,
  { at, history, baseline, folders }: Origin,
  { folder, run }: Work,
): Promise<FolderFiller> {
  const denies = await deniedIn(configLoader, folders[0], history.configured, 'read');
  return new FolderFiller(await openWorkspace(configLoader, folder.draft, history.configured), {
    store,
    folders,
    run,
    unchangedSince: baseline ? await timeOfEvent(store, session, Math.max(at, baseline.seq)) : Infinity,
    isDenied: (path) => denies(join(folders[0], path)),
  });
}

async function createFork(services: Services, session: string, origin: Origin, cwd: string): Promise<string> {
  const { at, history, folders } = origin;
  const configured = history.settings.findLast(({ seq }) => seq <= at)?.data ?? history.configured;
  const deny = await carriedDenials(services.configLoader, configured, { from: folders[0], to: cwd });
  const settings = { ...configured.settings, cwd, ...(deny.length > 0 && { deny }) };

  const log = await LogWriter.create(services, services.ambient.id(), { parent: null, depth: 0 }, { session, seq: at });
  log.append({ type: 'session/configured', source: 'core', data: { ...configured, settings } });
  await log.close();
  return log.lease.session;
}
