import { existsSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { ABSENT } from '../../../events/file-states.js';
import type { FileChange } from '../../../events/vocabulary/files.js';
import { pathsFromRoot } from '../../../platform/files/path-ancestry.js';
import { isTemporaryFile } from '../../../platform/files/temporary-names.js';
import { localFiles } from '../../../seams/local-files.js';
import type { Copies } from '../../../workspace/copies.js';
import { signatureOf, statFileOrLink } from '../../../workspace/disk.js';
import { type GitView, type RunScript, viewRepository } from '../../../workspace/git-files.js';
import { IgnoreRules } from '../../../workspace/ignore-rules.js';
import { spareRoom } from '../../../workspace/spare-room.js';
import { logBaseline, loggedStates } from './baseline.js';
import { type Period, sortByCause } from './causes.js';
import { type BatchParts, logSuspects, type Suspect } from './change-batches.js';
import { FileReader } from './file-reader.js';
import { OddNames } from './odd-names.js';
import type { InterruptedWork } from './recording-folder.js';
import { takeSnapshot } from './snapshot.js';
import type { RecordedPlace, Tracker } from './tracker.js';
import { type Suspects, WatchedTree } from './watched-tree.js';
import { logChangesWhileClosed } from './while-closed.js';

/** A workspace with more files and folders than this, ignored folders aside, is not watched. */
export const MAX_PATHS = { inProject: 500_000, inHome: 5000 };

/** Records every file of a workspace on this machine, at a cost that follows what changes. */
export class TreeTracker implements Tracker {
  readonly #place: RecordedPlace;
  readonly #parts: BatchParts;
  readonly #oddNames: OddNames;
  /** What git said for the snapshot. It is large, and only `begin` needs it. */
  #git: GitView | undefined;

  /** Takes a snapshot of the workspace, and logs nothing. Gives nothing if there are too many files. */
  static async open(
    place: RecordedPlace,
    copies: Copies,
    run: RunScript,
    signal: AbortSignal,
  ): Promise<TreeTracker | undefined> {
    const { log, root } = place;
    const gitAskedAt = Date.now();
    const mayBeInRepository = pathsFromRoot(root).some((above) => existsSync(join(above, '.git')));
    const git = mayBeInRepository ? await viewRepository(run) : undefined;

    const tracked = [...(git?.tracked ?? []), ...(git?.committed.keys() ?? []), ...log.state.files.latest.keys()];
    const tree = new WatchedTree(place, await IgnoreRules.load(root, git), tracked);
    const reader = new FileReader(place, copies);
    let tracker: TreeTracker | undefined;
    try {
      await reader.refreshRules();
      const paths = await tree.list(place.holdsHome ? MAX_PATHS.inHome : MAX_PATHS.inProject, signal);
      signal.throwIfAborted();
      if (!paths) return undefined;
      await takeSnapshot({ tree, reader, git, gitAskedAt, room: spareRoom(place.folder), signal }, paths);
      tracker = new TreeTracker(place, { log, tree, reader, run, roomInStore: place.roomInStore }, git);
      tracker.#oddNames.lookAmong(paths);
      return tracker;
    } finally {
      if (!tracker) tree.close();
    }
  }

  private constructor(place: RecordedPlace, parts: BatchParts, git: GitView | undefined) {
    this.#place = place;
    this.#parts = parts;
    this.#oddNames = new OddNames(place.log, parts.tree);
    this.#git = git;
  }

  async begin(interrupted: InterruptedWork | undefined): Promise<void> {
    const { tree, run } = this.#parts;
    const logged = await loggedStates(this.#place, this.#git, run);
    if (logged) await logChangesWhileClosed(this.#parts, logged, interrupted);
    else logBaseline(this.#place, tree, this.#git);
    this.#oddNames.report();
    this.#git = undefined;
  }

  async record(period: Period, named: string[]): Promise<void> {
    const touched = await this.#parts.tree.suspects();
    if (touched) await this.#logChangesAmong(touched, period);
    for (const path of named) await this.#copyIfOverBudget(path);
  }

  async recordNoticed(period: Period): Promise<void> {
    const touched = await this.#parts.tree.suspects({ onlyNoticed: true });
    if (touched) await this.#logChangesAmong(touched, period);
  }

  accept(changes: FileChange[], isApplied: boolean): void {
    const { tree, reader } = this.#parts;
    for (const { path, after } of changes) {
      const stats = isApplied ? undefined : statFileOrLink(tree.absolute(path));
      if (stats) tree.entries.set(path, reader.preserve(path, stats));
      else if (isApplied && after.type !== 'absent') tree.entries.set(path, { state: after, signature: undefined });
      else tree.entries.delete(path);
    }
  }

  close(): void {
    this.#parts.tree.close();
  }

  async #logChangesAmong(touched: Suspects, period: Period): Promise<void> {
    await this.#parts.reader.refreshRules();
    const present = touched.present
      .flatMap((path) => this.#suspectIfChanged(path) ?? [])
      .filter(({ path, before }) => before.type !== 'absent' || !isAboutToBeRenamed(path, period));
    const gone = touched.gone.map((path) => this.#suspect(path, undefined));
    const groups = await sortByCause(period, [...present, ...gone], (path) => this.#locate(path));
    for (const { cause, changes } of groups) await logSuspects(this.#parts, cause, changes);
    this.#oddNames.lookAmong([...touched.named, ...touched.present]);
    this.#oddNames.report();
  }

  #suspectIfChanged(path: string): Suspect | undefined {
    const { tree } = this.#parts;
    const entry = tree.entries.get(path);
    const stats = statFileOrLink(tree.absolute(path));
    if (!stats) return entry && this.#suspect(path, undefined);

    const isUnchanged = entry?.signature === signatureOf(stats);
    return !isUnchanged && tree.includes(path) ? this.#suspect(path, stats) : undefined;
  }

  #suspect(path: string, stats: Suspect['stats']): Suspect {
    return { path, before: this.#parts.tree.entries.get(path)?.state ?? ABSENT, stats };
  }

  /** A file tool says which file it will write, so that one can be copied just in time. */
  async #copyIfOverBudget(named: string): Promise<void> {
    const { tree, reader } = this.#parts;
    const path = await this.#locate(named);
    if (path === undefined) return;

    const state = tree.entries.get(path)?.state;
    const stats = state?.type === 'unkept' && state.reason === 'over-budget' && statFileOrLink(tree.absolute(path));
    if (stats) tree.entries.set(path, reader.preserve(path, stats));
  }

  /** The file tools follow links, so the file that changes is the one that a path leads to. */
  async #locate(named: string): Promise<string | undefined> {
    const { world, root } = this.#place;
    try {
      return relative(root, await localFiles.realpath(world.resolve(named)));
    } catch {
      return undefined;
    }
  }
}

/** Whether a path is the temporary file of a file tool that is still at work, and not the file that the tool names. */
function isAboutToBeRenamed(path: string, { works }: Period): boolean {
  if (!isTemporaryFile(path)) return false;
  const named = works.flatMap((work) => (work.isFileTool && work.path ? basename(work.path) : []));
  return named.length > 0 && !named.includes(basename(path));
}
