import { basename, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { Mutex } from 'async-mutex';
import { messageOf } from '../../../../events/errors.js';
import { compilePathRules } from '../../../../permissions/path-rules.js';
import { isWithin } from '../../../../platform/files/path-ancestry.js';
import { localFiles } from '../../../../seams/local-files.js';
import type { WorldPlace } from '../../../../seams/world.js';
import { resolvePath } from '../../paths.js';
import { discard } from '../discard.js';
import { findTrustedProgram } from '../launch.js';
import type { Policy } from '../policy.js';
import type { Scratch } from '../scratch.js';
import type { Surroundings } from './addresses.js';
import { ConfigCopy } from './config-copy.js';
import { ConfigLinks } from './config-links.js';
import { LiveMounts } from './live-mounts.js';
import { planRemounts } from './remounts.js';
import type { Repository } from './repository.js';

const POLL_MS = 100;
const LOCK_RETRY_MS = 50;
const LOCK_ATTEMPTS = 50;
const MAX_REFUSALS = 20;

/**
 * Lets git change its config in one sandbox, without letting a command write the real file.
 *
 * In the sandbox, a symbolic link is mounted over each config. Git follows the link, and so locks and replaces a
 * private copy. Where the link cannot be mounted, the config is read-only.
 */
export class GitGuard {
  readonly #place: WorldPlace;
  readonly #scratch: Scratch;
  readonly #tag: string;
  readonly #home: string;
  readonly #mutex = new Mutex();
  readonly #refusals = new Set<string>();
  #folder: string | undefined;
  #policy: Policy | undefined;
  #mounts: LiveMounts | undefined;
  #links: ConfigLinks | undefined;
  #copies: ConfigCopy[] = [];
  #copyCount = 0;
  /** Whether a real config has been replaced from outside, and could not be covered again. */
  #isExposed = false;
  #runningCommands = 0;
  #poller: NodeJS.Timeout | undefined;

  constructor(place: WorldPlace, scratch: Scratch, tag: string, home: string) {
    this.#place = place;
    this.#scratch = scratch;
    this.#tag = tag;
    this.#home = home;
  }

  /** The folder of the copies, which commands must be able to write. */
  get folder(): string {
    this.#folder ??= this.#scratch.folder(`${this.#tag}git`);
    return this.#folder;
  }

  get repository(): Repository | undefined {
    return this.#scratch.repository;
  }

  get hasFullAccess(): boolean {
    return this.#place.widening === 'full-access';
  }

  get canChangeConfig(): boolean {
    return this.#copies.length > 0;
  }

  get missingConfigs(): string[] {
    return this.#policy?.missingConfigs ?? [];
  }

  get surroundings(): Surroundings {
    return { isWritable: (path) => this.#isWritable(path) };
  }

  /** Takes charge of a sandbox that has just started, before any command runs in it. */
  async attach(runnerPid: number | undefined, policy: Policy): Promise<void> {
    await this.detach();
    this.#policy = policy;
    if (this.repository) this.#poller = setInterval(() => this.#poll(), POLL_MS).unref();

    const configs = await this.#listChangeableConfigs(policy);
    this.#mounts = configs.length > 0 ? this.#findLiveMounts(runnerPid) : undefined;
    if (!this.#mounts) return;

    const copies = configs.map((config) => this.#makeCopy(config));
    this.#links = new ConfigLinks(this.#mounts, this.#scratch.folder(this.#tag));
    if (await this.#links.setUp(copies)) this.#copies = copies;
  }

  /** Saves the last changes of a sandbox that has ended. */
  async detach(): Promise<void> {
    clearInterval(this.#poller);
    await this.synchronize();
    this.#copies = [];
    this.#isExposed = false;
  }

  /** Brings the running sandbox in line with a new policy. Resolves to false if only a restart can do that. */
  async update(policy: Policy): Promise<boolean> {
    await this.synchronize();
    if (!this.#policy || this.#isExposed) return false;
    if (!this.#copies.every((copy) => this.#links?.leadsTo(copy))) return false;

    if (policy.fingerprint !== this.#policy.fingerprint) {
      const covered = this.#copies.map(({ real }) => real);
      const remounts = planRemounts(this.#policy, policy, { repository: this.repository, home: this.#home, covered });
      if (!remounts || !(await this.#mounts?.add(remounts))) return false;
    }
    this.#policy = policy;
    return true;
  }

  /** Runs a command, during which its own changes stay in the copies, and then carries those changes over. */
  async during<T>(command: () => Promise<T>): Promise<T> {
    this.#runningCommands++;
    try {
      return await command();
    } finally {
      this.#runningCommands--;
      await this.synchronize();
    }
  }

  addRefusals(refusals: string[]): void {
    for (const refusal of refusals) this.#refusals.add(refusal);
  }

  /** Returns what has been refused since the last call. */
  takeRefusals(): string[] {
    const refusals = [...this.#refusals].slice(0, MAX_REFUSALS);
    this.#refusals.clear();
    return refusals;
  }

  /** Carries changes over in both directions. This never rejects. */
  async synchronize(): Promise<void> {
    this.#removeRedirections();
    const isIdle = !this.#mutex.isLocked();
    if (isIdle && this.#copies.every((copy) => copy.isInStep)) return;

    await this.#mutex.runExclusive(async () => {
      for (const copy of this.#copies.filter(({ isInStep }) => !isInStep)) {
        await this.#synchronizeCopy(copy);
        // This comes last, so that it also answers a rename that happened while the copy was being made.
        if (!(await this.#links?.renew(copy))) this.#isExposed = true;
      }
    });
  }

  async #synchronizeCopy(copy: ConfigCopy): Promise<void> {
    try {
      for (let attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
        const refusals = copy.synchronize(this.surroundings);
        if (refusals) return this.addRefusals(refusals);
        // A command could hold the lock on purpose, so the real file must not stay uncovered meanwhile.
        await this.#links?.renew(copy);
        await setTimeout(LOCK_RETRY_MS);
      }
      this.#refusals.add(`Changes to ${copy.real} are not saved yet, because it is locked.`);
    } catch (error) {
      this.#refusals.add(`Changes to ${copy.real} were not saved: ${messageOf(error)}.`);
    }
  }

  /** Covers a config that the user has replaced without waiting for the next command, and saves what jobs change. */
  #poll(): void {
    const isDue = this.#runningCommands === 0 || this.#copies.some((copy) => copy.hasRealChanged);
    if (isDue && !this.#mutex.isLocked()) this.synchronize();
    else this.#removeRedirections();
  }

  /** A `commondir` would send the user's git to another config. No mount can keep a file from being created. */
  #removeRedirections(): void {
    const redirections = (this.#policy?.forbidden ?? []).filter((path) => basename(path) === 'commondir');
    for (const path of redirections) {
      try {
        if (!discard(path)) continue;
        this.#refusals.add(`The sandbox removed ${path}: it is not permitted to point git to another config.`);
      } catch (error) {
        this.#refusals.add(`${path} points git to another config, and cannot be removed: ${messageOf(error)}.`);
      }
    }
  }

  #makeCopy(config: string): ConfigCopy {
    const copy = new ConfigCopy(config, join(this.folder, `config-${this.#copyCount++}`));
    copy.synchronize(this.surroundings);
    return copy;
  }

  /** Lists the configs that are read-only for no other reason than that they are git's. */
  async #listChangeableConfigs({ zones }: Policy): Promise<string[]> {
    const { cwd, rights } = this.#place;
    const configs = (this.repository?.gitFolders ?? [])
      .filter((folder) => this.#isWritable(folder))
      .map((folder) => join(folder, 'config'))
      .filter((config) => zones.some(({ path, access }) => path === config && access === 'read'));

    const resolve = (path: string) => resolvePath(cwd, this.#home, path);
    const resolver = { cwd, platform: process.platform, resolve, realpath: localFiles.realpath };
    const rules = await compilePathRules(resolver, rights.deny, 'read', 'write');
    return configs.filter((config) => !rules.some((rule) => rule.covers(config)));
  }

  #findLiveMounts(runnerPid: number | undefined): LiveMounts | undefined {
    try {
      return new LiveMounts(findTrustedProgram('perl', this.#place, this.#home), runnerPid);
    } catch {
      return undefined;
    }
  }

  #isWritable(path: string): boolean {
    return this.#policy?.zones.findLast((zone) => isWithin(path, zone.path))?.access === 'write';
  }
}
