import { type ChildProcess, spawn } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import type { Socket } from 'node:net';
import { constants } from 'node:os';
import { createInterface } from 'node:readline';
import { systemCode } from '../../../events/errors.js';
import type { CommandStopped, Execution, Exit } from '../../../seams/world.js';
import { watchForStop } from '../watch-for-stop.js';
import { OutputPipe } from './output-pipe.js';
import type { ProcessGroups } from './process-groups.js';
import { COMMAND_LOOP, execIfPlain } from './shell-scripts.js';

/** A shell reports a death by signal as this number plus the signal's. */
const SIGNAL_STATUS_BASE = 128;

/** What the shells of one world have in common. */
export interface ShellOptions {
  cwd: string;
  env: Record<string, string>;
  /** A private folder for FIFOs. */
  folder: string;
  groups: ProcessGroups;
}

/** A long-lived bash that runs one command at a time, each in a fresh subshell. */
export class Shell {
  isAlive = true;
  readonly #folder: string;
  readonly #groups: ProcessGroups;
  readonly #bash: ChildProcess;
  /** The lines that the loop writes: a pid and then a status for each subshell. */
  readonly #reports: AsyncIterator<string>;
  /** Resolves to the status of the bash itself, which a command can kill as `$$`. */
  readonly #exited: Promise<number | Error>;
  /** A FIFO that nobody holds open. One that a background process kept is never used again. */
  #freeFifo: string | undefined;
  /** The pipes that background processes still write to. */
  readonly #abandonedPipes = new Set<OutputPipe>();

  constructor({ cwd, env, folder, groups }: ShellOptions) {
    this.#folder = folder;
    this.#groups = groups;

    // Without --norc, a bash whose input is a socket takes itself for a remote shell and reads ~/.bashrc.
    const bash = spawn('bash', ['--norc', '-c', COMMAND_LOOP, 'bash', cwd], {
      cwd: '/',
      env,
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore', 'pipe'],
    });
    const input = bash.stdin as Socket;
    const reports = bash.stdio[3] as Socket;
    this.#bash = bash;
    this.#reports = createInterface({ input: reports })[Symbol.asyncIterator]();
    this.#exited = waitForExit(bash).finally(() => {
      this.isAlive = false;
    });
    if (bash.pid) groups.followSession(bash.pid, this.#exited);

    input.on('error', () => {});
    reports.on('error', () => {});
    // An idle shell does not keep Node running. During a command, the command's timer does.
    for (const handle of [bash, input, reports]) handle.unref();
  }

  async run(execution: Execution): Promise<Exit> {
    let stopWatching = () => {};
    const stopped = new Promise<CommandStopped>((resolve) => {
      stopWatching = watchForStop(execution, resolve);
    });

    try {
      // A command may have emptied the temporary folder.
      const fifo = this.#freeFifo && existsSync(this.#freeFifo) ? this.#freeFifo : await this.#makeFifo();
      if (execution.signal.aborted) return { ended: 'cancel' };

      this.#freeFifo = undefined;
      const pipe = new OutputPipe(fifo, execution.onOutput);
      try {
        return await this.#runInSubshell(fifo, execution.command, stopped);
      } finally {
        await this.#finishOutput(pipe, fifo);
        this.#groups.prune();
      }
    } finally {
      stopWatching();
    }
  }

  /** Ends the loop and waits for bash to leave. A subshell that is waiting for a command sees its input close. */
  async endLoop(): Promise<void> {
    this.#bash.ref();
    this.#bash.stdin?.end();
    await this.#exited;
  }

  async close(): Promise<void> {
    await this.endLoop();
    for (const pipe of this.#abandonedPipes) pipe.destroy();
  }

  async #runInSubshell(fifo: string, command: string, stopped: Promise<CommandStopped>): Promise<Exit> {
    // To the loop, an empty command would mean "make the FIFO".
    const group = await this.#send(fifo, execIfPlain(command || ':'));
    const outcome = await Promise.race([this.#nextReport(), stopped]);
    const exit: Exit = typeof outcome === 'number' ? { ended: 'exit', code: outcome } : outcome;

    // After a timeout, a cancel or the death of the loop, the command may still be running.
    if (exit.ended !== 'exit' || !this.isAlive) {
      await this.#groups.end(group);
      await this.endLoop();
    }
    return exit;
  }

  /** Hands a command to the waiting subshell, and returns the subshell's process group. */
  async #send(fifo: string, command: string): Promise<number> {
    const group = await this.#nextReport();
    if (!this.isAlive) throw new Error(`bash exited with status ${group} before it could run the command.`);
    this.#groups.add(group);
    this.#bash.stdin?.write(`${fifo}\0${command}\0`);
    return group;
  }

  /** Returns the loop's next report or, if the loop has died, its own status. */
  async #nextReport(): Promise<number> {
    const line = await this.#reports.next();
    if (!line.done) return Number(line.value);

    const status = await this.#exited;
    if (status instanceof Error) throw status;
    return status;
  }

  async #makeFifo(): Promise<string> {
    const fifo = `${this.#folder}/${this.#bash.pid}`;
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    await this.#send(fifo, '');
    const status = await this.#nextReport();
    if (status !== 0) throw new Error(`Cannot make a pipe for the command's output in ${this.#folder}.`);
    this.#freeFifo = fifo;
    return fifo;
  }

  async #finishOutput(pipe: OutputPipe, fifo: string): Promise<void> {
    const isFree = await pipe.finish();
    if (isFree) {
      this.#freeFifo = fifo;
      return;
    }
    pipe.abandon();
    this.#abandonedPipes.add(pipe);
    pipe.closed.then(() => this.#abandonedPipes.delete(pipe));
  }
}

/** Resolves to bash's exit status, or to the error that kept it from starting. */
function waitForExit(bash: ChildProcess): Promise<number | Error> {
  return new Promise((resolve) => {
    bash.on('exit', (code, signal) => resolve(signal ? SIGNAL_STATUS_BASE + constants.signals[signal] : (code ?? 1)));
    bash.on('error', (error) =>
      resolve(systemCode(error) === 'ENOENT' ? new Error('bash is not on the PATH.') : error),
    );
  });
}
