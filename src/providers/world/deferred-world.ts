import { homedir } from 'node:os';
import type { Execution, Exit, Program, World, WorldPlace } from '../../seams/world.js';
import { resolvePath } from './paths.js';

/** Stands for a world on this machine, and opens that world only when something reads, writes or runs in it. */
export class DeferredWorld implements World {
  readonly platform = process.platform;
  readonly cwd: string;
  readonly #home: string;
  readonly #open: () => World;
  #world: World | undefined;
  #closed = false;

  constructor({ cwd, env }: WorldPlace, open: () => World) {
    this.cwd = cwd;
    this.#home = env.HOME ?? homedir();
    this.#open = open;
  }

  /** A world that cannot start fails its first use instead. */
  async ready(): Promise<void> {}

  resolve(path: string): string {
    return resolvePath(this.cwd, this.#home, path);
  }

  async ripgrep(): Promise<string> {
    return (await this.#started()).ripgrep();
  }

  async realpath(path: string): Promise<string> {
    return (await this.#started()).realpath(path);
  }

  async exists(path: string): Promise<boolean> {
    return (await this.#started()).exists(path);
  }

  async list(path: string): Promise<string[]> {
    return (await this.#started()).list(path);
  }

  async *read(path: string): AsyncIterable<Buffer> {
    yield* (await this.#started()).read(path);
  }

  async write(path: string, bytes: Uint8Array): Promise<void> {
    return (await this.#started()).write(path, bytes);
  }

  async exec(execution: Execution): Promise<Exit> {
    return (await this.#started()).exec(execution);
  }

  spawn(command: string, args: string[], env: Record<string, string>): Program {
    return this.#opened().spawn(command, args, env);
  }

  async publish(ports: number[]): Promise<void> {
    if (this.#world || ports.length > 0) await (await this.#started()).publish?.(ports);
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#world?.close();
  }

  #opened(): World {
    if (this.#closed) throw new Error('The session is closed.');
    this.#world ??= this.#open();
    return this.#world;
  }

  async #started(): Promise<World> {
    const world = this.#opened();
    await world.ready();
    return world;
  }
}
