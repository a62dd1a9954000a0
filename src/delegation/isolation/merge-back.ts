import { join } from 'node:path';
import { logChanges } from '../../core/files/log-changes.js';
import { readFileContent } from '../../core/files/read-content.js';
import type { WorkspaceRecorder } from '../../core/files/recorder/workspace-recorder.js';
import type { LogWriter } from '../../core/log/log-writer.js';
import { foldLog } from '../../core/log/read-log.js';
import type { Rights } from '../../events/rights.js';
import type { FileState, KeptFile } from '../../events/vocabulary/files.js';
import type { Event, EventOf } from '../../events/vocabulary.js';
import { compileSandboxDenials } from '../../permissions/imported-paths.js';
import { compilePathRules, type PathResolver } from '../../permissions/path-rules.js';
import { isSameVersion, type Version } from '../../workspace/version.js';
import { WorkspaceFiles } from '../../workspace/workspace-files.js';
import type { Baseline } from './manifest.js';
import { type MergedFile, type MergePlan, type MergeSides, planMerge, versionsAfter } from './plan-merge.js';

/** The workspace that a child's work goes back to, as it is when the child ends a turn. */
export interface MergeTarget {
  world: PathResolver;
  rights: Rights;
  /** Whether a sandbox would keep an absolute path from every command. */
  isProtected(path: string): boolean;
  /** Missing while changes are not recorded. */
  recorder: WorkspaceRecorder | undefined;
}

/** The child whose work is merged. */
export interface MergedChild {
  log: LogWriter;
  world: PathResolver;
}

/** Writes a child's changes to its parent's files, but for the conflicts, and logs that in the parent's history. */
export async function mergeBack(
  child: MergedChild,
  target: MergeTarget,
  changes: Map<string, Baseline>,
): Promise<MergePlan> {
  const { recorder } = target;
  const sides: MergeSides = {
    copy: child.world.cwd,
    parent: new WorkspaceFiles(target.world.cwd, target.isProtected),
    refusal: await refusalsFor(child.world, target),
    findContent: contentFinder(child.log, recorder?.place.log),
  };

  async function planAndWrite(): Promise<MergePlan> {
    const plan = await planMerge(sides, changes);
    const log = recorder?.place.log;
    if (!log || plan.writes.length === 0) return writeUnlessChanged(sides.parent, plan);

    const { seq } = await logChanges(log, { type: 'merge', child: child.log.lease.session }, plan.writes);
    await log.commit();
    const done = writeUnlessChanged(sides.parent, plan);
    log.append({ type: 'files/applied', source: 'core', data: { changed: seq } });
    await log.commit();
    return done;
  }
  return recorder ? recorder.whilePaused(planAndWrite) : planAndWrite();
}

/** Writes the files of a child's merge that was logged, and that a kill has cut off. */
export async function finishCutOffMerge(child: string, { world, isProtected, recorder }: MergeTarget): Promise<void> {
  if (!recorder) return;
  const { log } = recorder.place;
  const isOfChild = ({ data: { cause } }: EventOf<'files/changed'>) => cause.type === 'merge' && cause.child === child;
  const event = [...log.state.files.unapplied.values()].find(isOfChild);
  if (!event) return;

  const load = async (state: FileState): Promise<Version | undefined> => {
    if (state.type === 'file')
      return { type: 'file', mode: state.mode, content: await readFileContent(log.store, state) };
    return state.type === 'unkept' ? undefined : state;
  };
  await recorder.whilePaused(async () => {
    const writes: MergedFile[] = [];
    for (const change of event.data.changes) {
      const before = await load(change.before);
      const after = await load(change.after);
      if (before && after) writes.push({ path: change.path, before, after });
    }
    const files = new WorkspaceFiles(world.cwd, isProtected);
    files.removeTemporaries(writes.map(({ path }) => path));
    writeUnlessChanged(files, { writes, conflicts: [] });
    log.append({ type: 'files/applied', source: 'core', data: { changed: event.seq } });
    await log.commit();
  });
}

/** The parent or the user may have written a file since the plan was made. */
function writeUnlessChanged(parent: WorkspaceFiles, { writes, conflicts }: MergePlan): MergePlan {
  const isAsPlanned = ({ path, before }: MergedFile) => {
    const current = parent.read(path);
    return current.type !== 'unkept' && isSameVersion(current, before);
  };
  const due = new Set(writes.filter(isAsPlanned));
  parent.write(versionsAfter([...due]));

  const overtaken = writes.filter((write) => !due.has(write));
  const late = overtaken.map(({ path }) => ({ path, reason: 'was changed here during the merge' }));
  return { writes: [...due], conflicts: [...conflicts, ...late] };
}

/** A rule may name a path of the parent's and not the copy's, and no rule stops a command from making a new file. */
async function refusalsFor(copy: PathResolver, { world, rights }: MergeTarget): Promise<MergeSides['refusal']> {
  const unreadable = await compileSandboxDenials(world, rights, 'read');
  const denied = [...unreadable, ...(await compileSandboxDenials(world, rights, 'write'))];
  const asked = await compilePathRules(world, rights.ask, 'write');
  const askedInCopy = await compilePathRules(copy, rights.ask, 'write');

  return (path) => {
    if (path.startsWith('../')) return 'is outside the workspace';

    const file = join(world.cwd, path);
    if (denied.some(({ covers }) => covers(file))) return 'is denied by a rule';
    const wasAsked = askedInCopy.some(({ covers }) => covers(join(copy.cwd, path)));
    return !wasAsked && asked.some(({ covers }) => covers(file)) ? "needs the user's approval" : undefined;
  };
}

/** Looks for a version in the two logs, which are read only if both sides have changed some file. */
function contentFinder(child: LogWriter, parent: LogWriter | undefined): MergeSides['findContent'] {
  let kept: Promise<Map<string, KeptFile>> | undefined;
  return async (hash) => {
    kept ??= listKeptFiles(parent ? [child, parent] : [child]);
    const file = (await kept).get(hash);
    return file && readFileContent(child.store, file).catch(() => undefined);
  };
}

async function listKeptFiles(logs: LogWriter[]): Promise<Map<string, KeptFile>> {
  const files = new Map<string, KeptFile>();
  function visit({ type, data }: Event): void {
    const states = type === 'files/changed' ? data.changes.flatMap(({ before, after }) => [before, after]) : [];
    for (const state of states) {
      if (state.type === 'file') files.set(state.sha256, state);
    }
  }

  for (const log of logs) {
    await log.commit();
    await foldLog(log.store, log.lease.session, { visit });
  }
  return files;
}
