import { text } from 'node:stream/consumers';
import { VerbatimError } from '../../../events/errors.js';
import type { Borrowed } from '../../../platform/shared-pool.js';
import { fileError } from '../../../seams/local-files.js';
import type { HostGate } from '../../../seams/network.js';
import type { CommandStopped, Execution, Exit, Program, World, WorldPlace } from '../../../seams/world.js';
import { resolvePath } from '../paths.js';
import { watchForStop } from '../watch-for-stop.js';
import type { Backend, WorldNetwork } from './backend.js';
import {
  existsScript,
  listScript,
  readScript,
  realpathScript,
  STATUS_DIRECTORY,
  STATUS_MISSING,
  writeScript,
} from './file-scripts.js';
import { endTaggedProcesses, RemoteProcess, type RemoteScript } from './remote-process.js';
import { commandInput, RUN_COMMAND, runProgram } from './scripts.js';
import { SpareShell } from './spare-shell.js';

const BASH_ERROR_PREFIX = /^bash: (line \d+: )?/gm;

/**
 * A world in a sandbox or on another machine.
 * Scripts that run there read and write its files, so that file tools are under the same policy as commands.
 */
export class RemoteWorld implements World {
  readonly cwd: string;
  platform = '';
  readonly #backend: Backend;
  readonly #releaseBackend: () => Promise<void>;
  readonly #env: Record<string, string>;
  readonly #tag: string;
  readonly #gate: HostGate | undefined;
  readonly #network: WorldNetwork | undefined;
  readonly #spare = new SpareShell(() => this.#startProgram({ script: RUN_COMMAND, mayWrite: false, isSpare: true }));
  #home = '';
  #scriptCount = 0;
  #hasStartedPrograms = false;
  #closed = false;

  constructor(backend: Borrowed<Backend>, { cwd, passed, gate }: WorldPlace, id: string) {
    this.cwd = cwd;
    this.#backend = backend.value;
    this.#releaseBackend = backend.release;
    this.#env = passed;
    this.#gate = gate;
    this.#network = backend.value.joinNetwork?.();
    this.#tag = `${backend.value.tag}${id}.`;
  }

  async ready(): Promise<void> {
    const { platform, home } = await this.#backend.ready();
    this.platform = platform;
    this.#home = home;
  }

  ripgrep(): Promise<string> {
    return this.#backend.ripgrep(this);
  }

  resolve(path: string): string {
    return resolvePath(this.cwd, this.#home, path);
  }

  async realpath(path: string): Promise<string> {
    const line = await text(this.#runFileScript(realpathScript, path));
    return this.resolve(line.slice(0, -1));
  }

  async exists(path: string): Promise<boolean> {
    const answer = await text(this.#runFileScript(existsScript, path));
    return answer !== '';
  }

  async list(path: string): Promise<string[]> {
    const names = await text(this.#runFileScript(listScript, path));
    return names.split('\0').filter(Boolean).sort();
  }

  read(path: string): AsyncIterable<Buffer> {
    return this.#runFileScript(readScript, path);
  }

  async write(path: string, bytes: Uint8Array): Promise<void> {
    const makeScript = (file: string) => writeScript(file, bytes.length, this.#tag + this.#scriptCount);
    await text(this.#runFileScript(makeScript, path, bytes));
  }

  async exec(execution: Execution): Promise<Exit> {
    const { command, signal, gate = this.#gate, isHousekeeping } = execution;
    if (command.includes('\0')) throw new Error('A command cannot hold a NUL character.');
    if (signal.aborted) return { ended: 'cancel' };

    const launch = isHousekeeping ? undefined : await this.#backend.prepareForCommand?.();
    if (signal.aborted) return { ended: 'cancel' };

    const spare = launch === undefined ? undefined : this.#spare.take(launch);
    const shell = spare ?? this.#startProgram({ script: RUN_COMMAND, mayWrite: !isHousekeeping });
    shell.stdin.end(commandInput(command, { cwd: this.cwd, env: this.#network?.variablesFor(gate) ?? {} }));
    const exit = await followCommand(shell, { ...execution, gate });
    if (launch !== undefined) this.#spare.refill(launch);
    return exit;
  }

  spawn(command: string, args: string[], env: Record<string, string>): Program {
    const variables = { ...this.#network?.variablesFor(this.#gate), ...env };
    return this.#startProgram({ script: runProgram(command, args), mayWrite: true }, variables);
  }

  async publish(ports: number[]): Promise<void> {
    if (this.#closed) throw new Error('The session is closed.');
    if (this.#network) return this.#network.publish(ports);
    if (ports.length === 0) return;
    throw new VerbatimError('usage', 'A port of another machine cannot be published. Forward it with "ssh -L".');
  }

  async close(): Promise<void> {
    if (this.#closed) return;
    this.#closed = true;
    this.#spare.close();
    await this.#network?.leave();
    if (this.#hasStartedPrograms) await endTaggedProcesses(this.#backend, this.#tag);
    await this.#releaseBackend();
  }

  /** Starts a script in the workspace, with the tag by which `close` finds whatever it leaves running. */
  #startProgram(script: Omit<RemoteScript, 'tag' | 'context'>, variables: Record<string, string> = {}): RemoteProcess {
    this.#hasStartedPrograms = true;
    return this.#start({ ...script, context: { cwd: this.cwd, env: { ...this.#env, ...variables } } });
  }

  #start(script: Omit<RemoteScript, 'tag'>): RemoteProcess {
    if (this.#closed) throw new Error('The session is closed.');
    this.#scriptCount++;
    return new RemoteProcess(this.#backend, { ...script, tag: `${this.#tag}${this.#scriptCount}.` });
  }

  /** Yields what a script prints about a file. If the script fails, its stderr becomes the error. */
  async *#runFileScript(
    makeScript: (file: string) => string,
    path: string,
    input?: Uint8Array,
  ): AsyncGenerator<Buffer> {
    if (path.includes('\0')) throw new Error('A path cannot hold a NUL character.');
    const file = this.resolve(path);
    const program = this.#start({ script: makeScript(file), mayWrite: input !== undefined });
    program.stdin.end(input);
    const stderr = text(program.stderr);

    try {
      yield* program.stdout.iterator({ destroyOnReturn: false });
      const status = await program.exited;
      if (status === 0) return;
      if (status === STATUS_MISSING) throw fileError('ENOENT', `ENOENT: no such file or directory, open '${file}'`);

      const message = (await stderr).replace(BASH_ERROR_PREFIX, '').trim() || `Cannot use ${file}.`;
      throw status === STATUS_DIRECTORY ? fileError('EISDIR', message) : new Error(message);
    } finally {
      // This is not awaited, because a reader that has had enough need not wait for the script to end.
      program.end();
    }
  }
}

/** Passes a command's output on until the command ends or is stopped. */
async function followCommand(shell: RemoteProcess, execution: Execution): Promise<Exit> {
  shell.stdout.on('data', execution.onOutput);
  // The command's own errors are in its output. This stream has only the channel's.
  shell.stderr.resume();

  let stopped: Promise<CommandStopped> | undefined;
  const stopWatching = watchForStop(execution, (reason) => {
    stopped ??= shell.end().then(() => reason);
  });
  try {
    const outputEnded = new Promise((resolve) => shell.stdout.on('end', resolve));
    const [code] = await Promise.all([shell.exited, outputEnded]);
    return stopped ?? { ended: 'exit', code };
  } finally {
    stopWatching();
  }
}
