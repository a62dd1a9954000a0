import { spawn } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { access } from 'node:fs/promises';
import { homedir, tmpdir } from 'node:os';
import { resolve } from 'node:path';
import { localFiles } from '../../../seams/local-files.js';
import type { Execution, Exit, Program, World } from '../../../seams/world.js';
import { resolvePath } from '../paths.js';
import { ProcessGroups } from './process-groups.js';
import { Shell, type ShellOptions } from './shell.js';
import { writeAtomically } from './write-atomically.js';

/** The world that is this machine, with no sandbox. */
export class LocalWorld implements World {
  readonly platform = process.platform;
  readonly cwd: string;
  readonly #env: Record<string, string>;
  readonly #shells = new Map<Shell, 'busy' | 'idle'>();
  /** These are made for the first command, so that a session without a command starts no process. */
  #shellOptions: ShellOptions | undefined;
  #closed = false;

  constructor(cwd: string, env: Record<string, string>) {
    this.cwd = cwd;
    this.#env = env;
  }

  async ready(): Promise<void> {}

  realpath(path: string): Promise<string> {
    return localFiles.realpath(this.resolve(path));
  }

  async ripgrep(): Promise<string> {
    const { rgPath } = await import('@vscode/ripgrep');
    return rgPath;
  }

  resolve(path: string): string {
    return resolvePath(this.cwd, this.#env.HOME ?? homedir(), path);
  }

  async exists(path: string): Promise<boolean> {
    const absolute = this.resolve(path);
    try {
      await access(absolute);
      return true;
    } catch {
      return false;
    }
  }

  list(path: string): Promise<string[]> {
    return localFiles.list(this.resolve(path));
  }

  read(path: string): AsyncIterable<Buffer> {
    return localFiles.read(this.resolve(path));
  }

  write(path: string, bytes: Uint8Array): Promise<void> {
    return writeAtomically(this.resolve(path), bytes);
  }

  async exec(execution: Execution): Promise<Exit> {
    if (this.#closed) throw new Error('The session is closed.');
    if (execution.command.includes('\0')) throw new Error('A command cannot hold a NUL character.');

    const shell = this.#findIdleShell() ?? new Shell(this.#prepareForProcesses());
    this.#shells.set(shell, 'busy');
    try {
      return await shell.run(execution);
    } finally {
      this.#shells.set(shell, 'idle');
    }
  }

  spawn(command: string, args: string[], env: Record<string, string>): Program {
    if (this.#closed) throw new Error('The session is closed.');

    const { groups } = this.#prepareForProcesses();
    const marker = groups.announceSpawn();
    const child = spawn(command, args, { cwd: this.cwd, env: { ...this.#env, ...env, ...marker }, detached: true });
    const exited = new Promise<number | string>((resolve, reject) => {
      child.on('exit', (code, signal) => resolve(signal ?? code ?? 1));
      child.on('error', reject);
    });
    const gone = exited.catch(() => {});

    const { pid, stdin, stdout, stderr } = child;
    if (pid) {
      groups.add(pid);
      groups.followSession(pid, gone);
    }
    stdin.on('error', () => {});

    async function end(): Promise<void> {
      const isRunning = child.exitCode === null && child.signalCode === null;
      if (pid && isRunning) await Promise.all([groups.end(pid), gone]);
    }
    return { stdin, stdout, stderr, exited, end };
  }

  async close(): Promise<void> {
    this.#closed = true;
    const shells = [...this.#shells.keys()];

    // An idle shell leaves by itself, which is quicker than being killed and waited for.
    const idle = shells.filter((shell) => this.#shells.get(shell) === 'idle');
    await Promise.all(idle.map((shell) => shell.endLoop()));

    await Promise.all([this.#shellOptions?.groups.close(), ...shells.map((shell) => shell.close())]);
  }

  #findIdleShell(): Shell | undefined {
    for (const [shell, state] of this.#shells) {
      if (shell.isAlive && state === 'idle') return shell;
    }
    return undefined;
  }

  #prepareForProcesses(): ShellOptions {
    if (!this.#shellOptions) {
      const folder = mkdtempSync(resolve(tmpdir(), 'verbatim-'));
      this.#shellOptions = { cwd: this.cwd, env: this.#env, folder, groups: new ProcessGroups(folder) };
    }
    return this.#shellOptions;
  }
}
