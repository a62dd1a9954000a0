import type { SessionRecorder } from '../core/files/session-recorder.js';
import type { LogWriter } from '../core/log/log-writer.js';
import type { Rights, Widening } from '../events/rights.js';
import { guardedWorld, overrideWorld } from '../permissions/guarded-world.js';
import type { SessionHosts } from '../permissions/hosts/session-hosts.js';
import { enforcedRights } from '../permissions/rights.js';
import type { HostGate } from '../seams/network.js';
import type { World, WorldPlace, Worlds } from '../seams/world.js';
import { PublishedPorts } from './published-ports.js';

interface WorldSource {
  /** Gives nothing in the middle of a reload. */
  findProvider(): Worlds | undefined;
  describePlace(rights: Rights): Omit<WorldPlace, 'rights'>;
  /** Grows when tools must lose a variable that they had. */
  environmentVersion(): number;
  /** An external agent runs outside the sandbox, because it needs its network and its own files. */
  isForExternalAgent: boolean;
}

/** A world, and what it was opened with. */
interface OpenWorld {
  world: World;
  rights: Rights;
  provider: Worlds | undefined;
  environmentVersion: number;
}

/**
 * One session's world. It is replaced when the rights, the provider or the variables that tools may see change, which
 * ends what ran in the old one.
 */
export class SessionWorlds {
  readonly #source: WorldSource;
  readonly #open = new Set<World>();
  readonly #published = new PublishedPorts();
  #current: OpenWorld | undefined;
  #hosts: SessionHosts | undefined;
  #activeRecorder: () => SessionRecorder | undefined = () => undefined;

  /** The first world opens before the log does. Until then nothing could be logged, so nothing is let through. */
  readonly #gate: HostGate = {
    admit: async (request) => this.#hosts?.currentGate.admit(request) ?? { refusal: 'The session is not open yet.' },
    waitedMs: () => this.#hosts?.tree.questions.waitedMs ?? 0,
  };

  constructor(source: WorldSource) {
    this.#source = source;
  }

  /** The world that was asked for last. */
  get latest(): World | undefined {
    return this.#current?.world;
  }

  /** The ports that answer on this machine now. */
  get publishedPorts(): number[] {
    return this.#published.ports;
  }

  /** Gives the worlds what a session has only once its log is open. */
  connect(log: LogWriter, hosts: SessionHosts, activeRecorder: () => SessionRecorder | undefined): void {
    this.#activeRecorder = activeRecorder;
    this.#hosts = hosts;
    this.#published.reportTo(log);
  }

  /** Makes these ports of the world answer on this machine, and no others. */
  publish(rights: Rights, ports: number[]): Promise<void> {
    return this.#published.set(this.under(rights), rights, ports);
  }

  /** The world for a session with these rights: the current one if it fits, and otherwise a new one. */
  under(sessionRights: Rights): World {
    const rights = this.#source.isForExternalAgent ? unconfined(sessionRights) : sessionRights;
    const provider = this.#provider();
    const environmentVersion = this.#source.environmentVersion();
    const old = this.#current;
    const hasSameSource = old && old.provider === provider && old.environmentVersion === environmentVersion;
    if (hasSameSource && needSameWorld(old.rights, rights)) return old.world;

    const world = this.#openWorld(rights);
    this.#current = { world, rights, provider, environmentVersion };
    // The step does not wait for the old world, and has no use for its failure to close.
    const oldClosed = old && this.#closeWorld(old.world).catch(() => {});
    if (oldClosed) this.#published.moveTo(world, rights, oldClosed);
    return world;
  }

  /** Opens a second world with wider rights, for as long as `use` takes. */
  async withWiderWorld<T>(
    rights: Rights,
    widening: Widening | 'unconfined',
    use: (world: World) => Promise<T>,
  ): Promise<T> {
    const world = widening === 'unconfined' ? this.#openWorld(unconfined(rights)) : this.#openWorld(rights, widening);
    try {
      await world.ready();
      return await use(world);
    } finally {
      await this.#closeWorld(world);
    }
  }

  async close(): Promise<void> {
    await Promise.all([...this.#open].map((world) => this.#closeWorld(world)));
  }

  #provider(): Worlds | undefined {
    return this.#source.findProvider() ?? this.#current?.provider;
  }

  #openWorld(rights: Rights, widening?: Widening): World {
    const provider = this.#provider();
    if (!provider) throw new Error('No plugin provides a world.');
    const place = { ...this.#source.describePlace(rights), rights, widening, gate: this.#gate };
    const world = guardedWorld(this.#withRecordedCommands(provider.open(place)), rights);
    this.#open.add(world);
    return world;
  }

  #withRecordedCommands(world: World): World {
    return overrideWorld(world, {
      exec: (execution) => {
        const isAgents = !execution.isHousekeeping && !execution.isByUser;
        const recorder = isAgents ? this.#activeRecorder() : undefined;
        return recorder ? recorder.runCommand(execution.signal, () => world.exec(execution)) : world.exec(execution);
      },
    });
  }

  async #closeWorld(world: World): Promise<void> {
    try {
      await world.close();
    } finally {
      this.#open.delete(world);
    }
  }
}

function needSameWorld(a: Rights, b: Rights): boolean {
  return JSON.stringify(enforcedRights(a)) === JSON.stringify(enforcedRights(b));
}

/** The same machine, with no sandbox and no rules. */
function unconfined({ ssh, sshConfig, passEnv }: Rights): Rights {
  return { sandbox: 'off', ssh, sshConfig, passEnv };
}
