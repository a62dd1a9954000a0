import { mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { Mutex } from 'async-mutex';
import { sha256 } from '../../../platform/hash.js';
import type { Borrowed } from '../../../platform/shared-pool.js';
import type { WorldPlace } from '../../../seams/world.js';
import { START_BRIDGE } from '../network/bridge.js';
import { HAS_PRIVATE_LOOPBACK, SandboxNetwork, SHARED_NETWORK } from '../network/sandbox-network.js';
import type { Backend, Channel, SystemInfo, WorldNetwork } from '../remote/backend.js';
import { ControlProcess } from '../remote/control-process.js';
import { discard } from './discard.js';
import { type FifoChannel, FifoChannels } from './fifos.js';
import { GitGuard } from './git/guard.js';
import { keepHuskyFromInstalling } from './git/husky.js';
import { explainLaunchFailure, findTrustedProgram, launcherScript, sandboxEnvironment } from './launch.js';
import { setUpCaches } from './package-caches.js';
import { buildPolicy, hasNetwork, type Policy } from './policy.js';
import { ProtectedLinks } from './protected-links.js';
import { RUNNERS, type Runner } from './runners.js';
import type { Scratch, VerbatimPaths } from './scratch.js';
import { Wrappers } from './wrappers.js';

const START_SECONDS = 30;
const LAUNCH_ATTEMPTS = 5;

/** What a sandbox is started from. */
interface LaunchPlan {
  policy: Policy;
  temporaryFolder: string;
  /** The workspace's own cache folder. */
  cache: string;
}

/** One long-lived sandbox, so that its commands share a loopback and see each other's processes. */
export class SandboxBackend implements Backend {
  readonly tag: string;
  readonly lostChannelMessage = 'The command was killed, or the sandbox started anew because a protected file changed';
  readonly git: GitGuard;
  readonly #place: WorldPlace;
  readonly #paths: VerbatimPaths;
  readonly #scratch: Borrowed<Scratch>;
  /** Only one caller at a time starts, replaces or closes the sandbox. */
  readonly #mutex = new Mutex();
  readonly #openChannels = new Set<FifoChannel>();
  readonly #links = new ProtectedLinks();
  /** It is undefined if the sandbox has this machine's network. */
  readonly #network: SandboxNetwork | undefined;
  #fifos: FifoChannels | undefined;
  #sandbox: { control: ControlProcess; policy: Policy } | undefined;
  #ripgrep: Promise<string> | undefined;
  #launches = 0;
  #closed = false;

  constructor(place: WorldPlace, paths: VerbatimPaths, scratch: Borrowed<Scratch>, id: string) {
    this.#place = place;
    this.#paths = paths;
    this.#scratch = scratch;
    this.tag = `${id}.`;
    this.#network = hasNetwork(place) ? undefined : new SandboxNetwork(place, () => this.open(false));
    this.git = new GitGuard(place, scratch.value, this.tag, this.#home);
  }

  get #home(): string {
    return this.#place.env.HOME ?? homedir();
  }

  /** Starts the sandbox, which is the only sure test of whether it works. */
  async ready(): Promise<SystemInfo> {
    if (!this.#sandbox) await this.#ensureRunning({ recheckPolicy: true });
    return { platform: process.platform, home: this.#home };
  }

  async open(mayWrite: boolean): Promise<Channel> {
    const control = await (mayWrite ? this.#ensureReadyToWrite() : this.#ensureRunning({ recheckPolicy: false }));
    return this.#openChannel(control);
  }

  async prepareForCommand(): Promise<number> {
    await this.#ensureReadyToWrite();
    return this.#launches;
  }

  ripgrep(): Promise<string> {
    this.#ripgrep ??= import('@vscode/ripgrep').then(({ rgPath }) => rgPath);
    return this.#ripgrep;
  }

  joinNetwork(): WorldNetwork {
    return this.#network?.join() ?? SHARED_NETWORK;
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#mutex.runExclusive(() => this.#sandbox?.control.close());
    await this.#sandbox?.control.listener;
    this.#network?.close();
    this.#undoForbiddenChanges();
    await this.git.detach();
    await this.#scratch.release();
  }

  #openChannel(control: ControlProcess): FifoChannel {
    this.#fifos ??= new FifoChannels(this.#scratch.value.folder(this.tag));
    const channel = this.#fifos.open();
    this.#openChannels.add(channel);
    channel.stdout.on('close', () => {
      try {
        if (this.#openChannels.delete(channel)) this.#undoForbiddenChanges();
      } catch {
        // The next command tries again, and fails with the reason.
      }
    });
    if (control.isAlive) control.send(`${channel.base}\0`);
    else channel.release();
    return channel;
  }

  /** Undoes the changes that no mount can prevent. */
  #undoForbiddenChanges(): void {
    for (const path of this.#sandbox?.policy.forbidden ?? []) discard(path);
    this.#links.restore();
  }

  async #ensureReadyToWrite(): Promise<ControlProcess> {
    const control = await this.#ensureRunning({ recheckPolicy: true });
    // The proxy comes up while the session starts. A command must not run before it, or a connection would be refused.
    await control.listener;
    return control;
  }

  #ensureRunning({ recheckPolicy }: { recheckPolicy: boolean }): Promise<ControlProcess> {
    return this.#mutex.runExclusive(async () => {
      if (this.#closed) throw new Error('The session is closed.');
      if (this.#sandbox?.control.isAlive && !recheckPolicy) return this.#sandbox.control;

      const runner = RUNNERS[process.platform];
      try {
        if (!runner) throw new Error(`there is none for ${process.platform}`);
        return await this.#restartIfStale(runner);
      } catch (error) {
        throw explainLaunchFailure(error, runner);
      }
    });
  }

  /** A mount is lost when its file is replaced, and the sandbox is then started anew, unless the file is one of git's. */
  async #restartIfStale(runner: Runner): Promise<ControlProcess> {
    this.#undoForbiddenChanges();
    const current = this.#sandbox;
    if (current?.control.isAlive) {
      const { policy } = await this.#plan(current.policy);
      if (await this.git.update(policy)) {
        current.policy = policy;
        this.#links.remember(policy.possibleLinks);
        return current.control;
      }
    }
    await current?.control.close();
    return this.#launchOrReplan(runner, await this.#plan(), LAUNCH_ATTEMPTS);
  }

  /** A path that was to be hidden, such as a socket, may vanish before it is mounted. The plan is then made again. */
  async #launchOrReplan(runner: Runner, plan: LaunchPlan, attemptsLeft: number): Promise<ControlProcess> {
    try {
      return await this.#launch(runner, plan);
    } catch (error) {
      const next = await this.#plan();
      if (attemptsLeft === 1 || isDeepStrictEqual(next.policy.zones, plan.policy.zones)) throw error;
      return this.#launchOrReplan(runner, next, attemptsLeft - 1);
    }
  }

  async #launch(runner: Runner, plan: LaunchPlan): Promise<ControlProcess> {
    const { policy, temporaryFolder } = plan;
    const program = findTrustedProgram(runner.program, this.#place, this.#home);
    const proxyPort = await this.#network?.listenIfShared();
    const needsBridge = this.#network !== undefined && HAS_PRIVATE_LOOPBACK;
    const { env, script } = this.#prepareForCommands(plan);

    const setup = needsBridge ? [START_BRIDGE, script] : [script];
    const launcher = ['bash', '--norc', '-c', launcherScript(this.tag, setup), 'bash'];
    const args = [...runner.buildArguments({ ...policy, proxyPort }, temporaryFolder), ...launcher];
    const control = new ControlProcess(program, args, env, START_SECONDS, { handsOverListener: needsBridge });
    control.listener.then((listener) => listener && this.#network?.serve(listener));
    await control.ready;
    await this.git.attach(control.pid, policy);

    this.#sandbox = { control, policy };
    this.#launches++;
    this.#links.remember(policy.possibleLinks);
    control.exited.then(() => {
      for (const channel of this.#openChannels) channel.release();
    });
    return control;
  }

  /** Writes the wrappers, and returns the variables and the first script of a new sandbox. */
  #prepareForCommands({ policy, temporaryFolder, cache }: LaunchPlan): { env: Record<string, string>; script: string } {
    const { cwd, env: usersEnv } = this.#place;
    const wrappers = new Wrappers(this.#scratch.value.folder(this.tag), usersEnv.PATH);
    keepHuskyFromInstalling(wrappers, policy.zones);
    const { variables, script } = setUpCaches({
      cache,
      cwd,
      home: this.#home,
      env: usersEnv,
      wrappers,
      zones: policy.zones,
    });

    const TMPDIR = policy.replaced.includes('/tmp') ? '/tmp' : temporaryFolder;
    const env = sandboxEnvironment(usersEnv, { ...variables, TMPDIR, PATH: wrappers.searchPath });
    return { env: this.#network?.prepare(env, wrappers) ?? env, script };
  }

  async #plan(running?: Policy): Promise<LaunchPlan> {
    const { cwd } = this.#place;
    const scratch = this.#scratch.value;
    const temporaryFolder = scratch.folder('tmp');
    const fifoFolder = scratch.folder(this.tag);

    // Each workspace has its own cache. It is never the user's, which unconfined programs would go on to trust.
    // Read-only agents have another, since a writing agent would run what they left in it.
    const { copyOf, readOnly } = this.#place.rights;
    const cacheName = sha256(copyOf?.at(-1) ?? cwd).slice(0, 16) + (readOnly ? '-read-only' : '');
    const cache = join(this.#paths.verbatimHome, 'sandbox', 'cache', cacheName);
    mkdirSync(cache, { recursive: true, mode: 0o700 });

    const paths = {
      ...this.#paths,
      home: this.#home,
      repository: scratch.repository,
      scratchRoot: scratch.root,
      deniedPaths: scratch.deniedPaths,
      fifoFolder,
      privateFolders: [cache, temporaryFolder, this.git.folder],
      programs: [await this.ripgrep(), process.execPath],
    };
    return { policy: await buildPolicy(this.#place, paths, running), temporaryFolder, cache };
  }
}
