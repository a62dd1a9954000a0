import { join, relative } from 'node:path';
import { UNKEPT_REASONS } from '../../events/file-states.js';
import { isWithin } from '../../platform/files/path-ancestry.js';
import { readBelow } from '../../workspace/disk.js';
import { mergeVersions } from '../../workspace/merge.js';
import { isSameVersion, type Version } from '../../workspace/version.js';
import type { Obstacle, WorkspaceFiles } from '../../workspace/workspace-files.js';
import { locksLinkedPackages } from './dependencies.js';
import { type Baseline, fingerprintOf, NOTHING, parseFingerprint } from './manifest.js';

/** The two sides of a merge. */
export interface MergeSides {
  /** The child's workspace. */
  copy: string;
  parent: WorkspaceFiles;
  /** Says why the child may not change a path of the parent's, if it may not. */
  refusal(path: string): string | undefined;
  /** Finds the content that a file once had, by its hash. */
  findContent(hash: string): Promise<Buffer | undefined>;
}

/** One of the parent's files, as it is and as it is to be. */
export interface MergedFile {
  path: string;
  before: Version;
  after: Version;
}

export interface MergePlan {
  writes: MergedFile[];
  conflicts: Obstacle[];
}

export const versionsAfter = (writes: MergedFile[]) => new Map(writes.map(({ path, after }) => [path, after]));

/** Works out what the child's changes make of the parent's files. Paths are relative to either workspace. */
export async function planMerge(sides: MergeSides, changes: Map<string, Baseline>): Promise<MergePlan> {
  const plan: MergePlan = { writes: [], conflicts: [] };
  for (const [path, baseline] of changes) {
    const outcome = sides.refusal(path) ?? (await mergeFile(sides, path, baseline));
    if (typeof outcome === 'string') plan.conflicts.push({ path, reason: outcome });
    else if (!isSameVersion(outcome.before, outcome.after)) plan.writes.push(outcome);
  }
  return withoutObstacles(sides.parent, plan);
}

/** Gives the reason if the file cannot be merged. */
async function mergeFile(sides: MergeSides, path: string, baseline: Baseline): Promise<MergedFile | string> {
  const theirs = readBelow(sides.copy, path);
  const ours = sides.parent.read(path);
  if (theirs.type === 'unkept') return UNKEPT_REASONS[theirs.reason];
  if (ours.type === 'unkept') return UNKEPT_REASONS[ours.reason];
  if (locksLinkedPackages(path, theirs) && !locksLinkedPackages(path, ours)) {
    return "names the copy's links in place of packages, so run npm install here";
  }

  const wanted = withLinkIntoParent(sides, theirs);
  const isUnchanged = fingerprintOf(ours) === (baseline.ofSource ?? baseline.fingerprint);
  if (isUnchanged || isSameVersion(ours, wanted)) return { path, before: ours, after: wanted };

  const base = await findBase(sides, baseline);
  const merged = base && mergeVersions(base, ours, wanted);
  return merged ? { path, before: ours, after: merged } : describeConflict(baseline, ours, wanted);
}

async function findBase(sides: MergeSides, { fingerprint }: Baseline): Promise<Version | undefined> {
  const file = parseFingerprint(fingerprint);
  const content = file && (await sides.findContent(file.hash));
  return content && { type: 'file', mode: file.mode, content };
}

/** The copy will be gone, so a link to a full path in it is turned to the parent's file. */
function withLinkIntoParent({ copy, parent }: MergeSides, version: Version): Version {
  if (version.type !== 'link' || !version.target.startsWith('/') || !isWithin(version.target, copy)) return version;
  return { type: 'link', target: join(parent.root, relative(copy, version.target)) };
}

function describeConflict({ fingerprint }: Baseline, ours: Version, theirs: Version): string {
  if (theirs.type === 'absent') return 'was deleted by the agent, and changed here';
  if (ours.type === 'absent') return 'was changed by the agent, and deleted here';
  return fingerprint === NOTHING.fingerprint ? 'was added on both sides' : 'was changed on both sides';
}

/** To leave one write out can block another, as when a file was to make way for a folder. */
function withoutObstacles(parent: WorkspaceFiles, { writes, conflicts }: MergePlan): MergePlan {
  const obstacles = parent.obstacles(versionsAfter(writes));
  if (obstacles.length === 0) return { writes, conflicts };

  const blocked = new Set(obstacles.map(({ path }) => path));
  const remaining = writes.filter(({ path }) => !blocked.has(path));
  return withoutObstacles(parent, { writes: remaining, conflicts: [...conflicts, ...obstacles] });
}
