import { existsSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { messageOf, VerbatimError } from '../../events/errors.js';
import { isReadOnly } from '../../permissions/rights.js';
import { pathsFromRoot } from '../../platform/files/path-ancestry.js';
import type { GitView } from '../../workspace/git-files.js';
import { findChildChanges } from './child-changes.js';
import { stripCopy } from './clean-up.js';
import { Copier, type CopyRules, saveFile } from './copier.js';
import type { CopyFolder } from './copy-folder.js';
import { fillCopy } from './fill.js';
import { type Baseline, fingerprintAt, type Manifest } from './manifest.js';
import { type MergedChild, type MergeTarget, mergeBack } from './merge-back.js';
import { describeMerge, describeUnmerged, noticeToChild } from './messages.js';

/** Where a copy comes from, and how it may be made. */
export interface CopySource extends CopyRules {
  /** The parent's workspace. */
  workspace: string;
  git: GitView | undefined;
  canLink: boolean;
}

/** The copy that an isolated child works in, while the child's session is open. */
export class IsolatedCopy {
  /** What to tell the child. */
  readonly notice: string;
  readonly #folder: CopyFolder;
  readonly #workspace: string;
  readonly #manifest: Manifest;

  /** Fills a claimed folder with the source's files as they are now. What the child has not had merged stays. */
  static async make(folder: CopyFolder, workspace: string, source: CopySource): Promise<IsolatedCopy> {
    if (!existsSync(source.workspace)) {
      throw new VerbatimError('usage', `This agent works in a copy of ${source.workspace}, which is gone.`);
    }
    const top = resolve(source.workspace, relative(workspace, folder.files));
    const inWorkspace = (path: string) => join(relative(folder.files, workspace), path);

    const unmerged = await stripCopy(folder);
    const { manifest, leftOut } = await fillCopy(new Copier(top, folder.files, source), {
      // The workspace itself may be in an ignored folder.
      tracked: ['.gitignore', ...(source.git?.tracked ?? [])].map(inWorkspace),
      excludeFiles: (source.git?.excludeFiles ?? []).map((file) => resolve(source.workspace, file)),
      unmerged,
      canLink: source.canLink,
    });
    hideOuterRepository(folder);
    folder.saveManifest(manifest);

    const tooLarge = leftOut.map((path) => join(top, path));
    return new IsolatedCopy(folder, workspace, manifest, noticeToChild(source.workspace, tooLarge));
  }

  private constructor(folder: CopyFolder, workspace: string, manifest: Manifest, notice: string) {
    this.notice = notice;
    this.#folder = folder;
    this.#workspace = workspace;
    this.#manifest = manifest;
  }

  /** Merges the child's changes, and says how that went. It never fails. */
  async merge(child: MergedChild, findTarget: () => Promise<MergeTarget>): Promise<string | undefined> {
    try {
      const changes = await this.#changes();
      if (changes.size === 0) return describeMerge([], [], '');
      const target = await findTarget();
      if (isReadOnly(target.rights)) return await this.hold('your workspace is read-only now');

      // These are taken first, so that what a job writes during the merge still counts as a change.
      const given = [...changes.keys()].map((path) => this.#currentBaseline(path));
      const { writes, conflicts } = await mergeBack(child, target, changes);
      const keptIn = this.#keep(conflicts, this.#folder.unmergedAt(child.log.state.seq));
      for (const [path, baseline] of given) this.#manifest.files.set(path, baseline);
      this.#folder.saveManifest(this.#manifest);

      const merged = writes.map(({ path }) => path);
      return describeMerge(merged, conflicts, keptIn);
    } catch (error) {
      return `[The merge failed, perhaps halfway: ${messageOf(error)}\nThe agent's files are in ${this.#workspace}]`;
    }
  }

  /** Says which changes wait in the copy, if any do. It never fails. */
  async hold(reason: string): Promise<string | undefined> {
    const changes = await this.#changes().catch(() => undefined);
    const paths = changes ? [...changes.keys()] : ['files that cannot be listed'];
    return paths.length > 0 ? describeUnmerged(paths, this.#workspace, reason) : undefined;
  }

  /** By their path relative to the workspace. */
  async #changes(): Promise<Map<string, Baseline>> {
    const changes = await findChildChanges(this.#folder, this.#manifest);
    const inWorkspace = (path: string) => relative(this.#workspace, join(this.#folder.files, path));
    return new Map([...changes].map(([path, baseline]) => [inWorkspace(path), baseline]));
  }

  #inCopy(path: string): string {
    return relative(this.#folder.files, join(this.#workspace, path));
  }

  #currentBaseline(path: string): [string, Baseline] {
    const inCopy = this.#inCopy(path);
    return [inCopy, { fingerprint: fingerprintAt(this.#folder.files, inCopy) }];
  }

  /** Saves the child's versions of these paths, and gives the folder that stands for the workspace among them. */
  #keep(paths: { path: string }[], folder: string): string {
    for (const { path } of paths) saveFile(this.#folder.files, folder, this.#inCopy(path));
    return join(folder, this.#inCopy('.'));
  }
}

/** Git, and the sandbox, would otherwise take a repository around Verbatim's home for that of a copy which has none. */
export function hideOuterRepository({ path }: CopyFolder): void {
  const isInRepository = pathsFromRoot(dirname(path)).some((folder) => existsSync(join(folder, '.git')));
  if (isInRepository) writeFileSync(join(path, '.git'), 'gitdir: none\n');
}
