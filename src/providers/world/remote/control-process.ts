import { type ChildProcessWithoutNullStreams, type StdioOptions, spawn } from 'node:child_process';
import type { Server, Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { messageOf, systemCode } from '../../../events/errors.js';
import { followTail } from '../../../platform/tail.js';

/** What a control process prints when it is ready. The rest of that line is its own to fill. */
export const READY = 'verbatim-ready:';

/** The last of a process's stderr may arrive after its exit. */
const LAST_OUTPUT_MS = 50;
const CLOSE_TIMEOUT_MS = 5000;

/**
 * The process that keeps a backend up: the sandbox's first process, or the ssh that holds the connection.
 * It ends when its input closes, which also happens when Verbatim dies.
 */
export class ControlProcess {
  isAlive = true;
  readonly exited: Promise<void>;
  /** Resolves to the rest of the ready line. If the process ends first, it rejects with what the process said. */
  readonly ready: Promise<string>;
  /** Resolves to the listening socket that the process hands over, or to undefined if it hands over none. */
  readonly listener: Promise<Server | undefined>;
  readonly #child: ChildProcessWithoutNullStreams;

  /** With `handsOverListener`, the process gets a channel of Node's as descriptor 3, for one message. */
  constructor(
    program: string,
    args: string[],
    env: Record<string, string>,
    timeoutSeconds: number,
    { handsOverListener = false } = {},
  ) {
    const stdio: StdioOptions = handsOverListener ? ['pipe', 'pipe', 'pipe', 'ipc'] : 'pipe';
    const child = spawn(program, args, { cwd: '/', env, detached: true, stdio }) as ChildProcessWithoutNullStreams;
    child.stdin.on('error', () => {});
    this.#child = child;
    this.exited = new Promise((resolve) => child.on('exit', resolve).on('error', resolve)).then(() => {
      this.isAlive = false;
    });
    this.listener = this.#receiveListener(timeoutSeconds);
    this.ready = this.#waitUntilReady(program, timeoutSeconds);
    this.ready.then(
      () => this.#unref(),
      () => {},
    );
  }

  get pid(): number | undefined {
    return this.#child.pid;
  }

  send(text: string): void {
    this.#child.stdin.write(text);
  }

  async close(): Promise<void> {
    const timer = setTimeout(() => this.#child.kill('SIGKILL'), CLOSE_TIMEOUT_MS);
    this.#child.stdin.end();
    await this.exited;
    clearTimeout(timer);
  }

  async #waitUntilReady(program: string, timeoutSeconds: number): Promise<string> {
    const child = this.#child;
    const stderr = followTail(child.stderr);
    let cause = '';
    child.on('error', (error) => {
      cause = systemCode(error) === 'ENOENT' ? `${program} is not on the PATH` : messageOf(error);
    });
    const timer = setTimeout(() => {
      cause = `${program} did not answer within ${timeoutSeconds} s`;
      child.kill('SIGKILL');
    }, timeoutSeconds * 1000);

    const readyLine = await this.#readReadyLine();
    clearTimeout(timer);
    if (readyLine !== undefined) return readyLine;

    const explanation = `${stderr()} ${cause}`.trim().replace(/\.$/, '');
    throw new Error(explanation || `${program} exited`);
  }

  /** The channel is closed after the first message, so that nothing in a sandbox can write to it later. */
  async #receiveListener(timeoutSeconds: number): Promise<Server | undefined> {
    const child = this.#child;
    if (!child.connected) return undefined;

    const listener = await new Promise<Server | undefined>((resolve) => {
      const giveUp = () => resolve(undefined);
      child.once('message', (_message, handle) => resolve(handle as Server));
      child.once('disconnect', giveUp).once('error', giveUp);
      setTimeout(giveUp, timeoutSeconds * 1000).unref();
    });
    if (child.connected) child.disconnect();
    return listener;
  }

  /** Resolves to undefined if the process ends without a ready line. */
  #readReadyLine(): Promise<string | undefined> {
    return new Promise((resolve) => {
      let isReady = false;
      createInterface({ input: this.#child.stdout }).on('line', (line) => {
        if (!line.includes(READY)) return;
        isReady = true;
        resolve(line.split(READY)[1] ?? '');
      });
      this.exited.then(() => {
        if (!isReady) setTimeout(() => resolve(undefined), LAST_OUTPUT_MS);
      });
    });
  }

  /** An idle backend does not keep Node running. An open channel does. */
  #unref(): void {
    const { stdin, stdout, stderr } = this.#child;
    this.#child.unref();
    for (const stream of [stdin, stdout, stderr]) (stream as Socket).unref();
  }
}
