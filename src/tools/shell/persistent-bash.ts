import { setTimeout } from 'node:timers/promises';
import { nanoid } from 'nanoid';
import * as z from 'zod';
import { unlessAborted } from '../../platform/abort.js';
import { shellQuote } from '../../platform/quote.js';
import { defineTool } from '../../seams/define-tool.js';
import type { Tool, ToolContext, ToolOutput } from '../../seams/tools.js';
import type { Program, World } from '../../seams/world.js';
import { OutputCapture } from '../output/output-capture.js';
import { sleeps } from './sleeps.js';

const DEFAULT_SECONDS = 120;
/** The last output of a shell may arrive after its exit. */
const LAST_OUTPUT_MS = 100;
const STATUS_DIGITS = 3;

/** Errors join the output. Descriptor 99 is a copy of it, which still works after a command has redirected the shell's. */
const SETUP = 'exec 2>&1 99>&1\n';

/** Either the command finished and the shell lives on, or the shell can no longer be used. */
type Outcome = { type: 'finished'; status: number } | { type: 'interrupted'; reason: string };

/** A shell lives as long as its world. */
const shells = new WeakMap<World, PersistentShell>();

/** A `bash` whose folder and variables carry over from call to call. */
export const persistentBashTool = (): Tool =>
  defineTool({
    name: 'bash',
    description:
      'Run a command in a persistent bash, where the folder and variables carry over. There is no terminal or input.',
    access: 'run',
    input: z.strictObject({
      command: z
        .string()
        .min(1)
        .refine((text) => !text.includes('\0'), 'it cannot hold a NUL character'),
      timeout_seconds: z.number().positive().max(3600).optional().describe(`Default ${DEFAULT_SECONDS}`),
    }),
    run({ command, timeout_seconds = DEFAULT_SECONDS }, { world, signal, showOutput }) {
      const existing = shells.get(world);
      const shell = existing?.isUsable ? existing : new PersistentShell(world);
      shells.set(world, shell);
      return shell.run(command, timeout_seconds, { signal, showOutput });
    },
  });

/** One bash that lives from call to call. Each command's output ends with a random delimiter, and then its status. */
class PersistentShell {
  isUsable = true;
  readonly #program: Program;
  readonly #token = nanoid();
  readonly #delimiter = `\x01${this.#token}`;
  #capture = new OutputCapture();
  /** The last bytes of output, which may turn out to be the start of a delimiter. */
  #pending = Buffer.alloc(0);
  /** Present while a command runs that someone watches. */
  #showOutput: ToolContext['showOutput'];
  #onStatus: (status: number) => void = () => {};

  constructor(world: World) {
    this.#program = world.spawn('bash', ['--norc', '--noprofile'], { PAGER: 'cat' });
    const { stdin, stdout, stderr, exited } = this.#program;
    stdin.on('error', () => {});
    stdin.write(SETUP);
    stdout.on('data', (chunk) => this.#read(chunk));
    stderr.resume();

    const onExit = () => {
      this.isUsable = false;
    };
    exited.then(onExit, onExit);
  }

  async run(command: string, seconds: number, call: Pick<ToolContext, 'signal' | 'showOutput'>): Promise<ToolOutput> {
    this.#showOutput = call.showOutput;
    const outcome = await this.#execute(command, seconds, call.signal);
    this.#showOutput = undefined;
    if (outcome.type === 'finished') {
      const output = outcome.status === 0 ? this.#takeOutput() : this.#takeFailure(`exit code ${outcome.status}`);
      return { ...output, isWaiting: sleeps(command) };
    }

    this.isUsable = false;
    this.#capture.add(this.#pending);
    await this.#program.end();
    return this.#takeFailure(`${outcome.reason}; the next command gets a new shell`);
  }

  async #execute(command: string, seconds: number, signal: AbortSignal): Promise<Outcome> {
    const finished = new Promise<Outcome>((resolve) => {
      this.#onStatus = (status) => resolve({ type: 'finished', status });
    });
    // The delimiter's first byte is written as an escape, so that `set -x` cannot print the delimiter.
    const printStatus = `{ builtin printf '\\001%s%03d' ${shellQuote(this.#token)} $? >&99; } 2>/dev/null`;
    this.#program.stdin.write(`eval ${shellQuote(command)} </dev/null; ${printStatus}\n`);

    const timer = new AbortController();
    const timedOut = () =>
      setTimeout(seconds * 1000, interrupted(`timed out after ${seconds} s`), { signal: timer.signal });
    try {
      const outcome = await unlessAborted(signal, () => Promise.race([finished, this.#shellExit(), timedOut()]));
      return outcome ?? interrupted('cancelled');
    } finally {
      timer.abort();
    }
  }

  async #shellExit(): Promise<Outcome> {
    const code = await this.#program.exited;
    await setTimeout(LAST_OUTPUT_MS);
    return interrupted(`the shell exited with ${code}`);
  }

  #read(chunk: Buffer): void {
    const bytes = Buffer.concat([this.#pending, chunk]);
    const trailerLength = this.#delimiter.length + STATUS_DIGITS;
    const start = bytes.indexOf(this.#delimiter);
    const end = start + trailerLength;

    if (start < 0 || end > bytes.length) {
      const possibleStart = bytes.indexOf(this.#delimiter.charAt(0), Math.max(0, bytes.length - trailerLength));
      const certainLength = possibleStart < 0 ? bytes.length : possibleStart;
      this.#addOutput(bytes.subarray(0, certainLength));
      this.#pending = bytes.subarray(certainLength);
      return;
    }
    this.#addOutput(bytes.subarray(0, start));
    this.#pending = bytes.subarray(end);
    this.#onStatus(Number(bytes.toString('latin1', end - STATUS_DIGITS, end)));
  }

  #addOutput(chunk: Buffer): void {
    this.#capture.add(chunk);
    this.#showOutput?.(chunk);
  }

  #takeOutput(note?: string): ToolOutput {
    const output = this.#capture.toOutput(note);
    this.#capture = new OutputCapture();
    return output;
  }

  #takeFailure(note: string): ToolOutput {
    return { ...this.#takeOutput(note), isError: true };
  }
}

const interrupted = (reason: string): Outcome => ({ type: 'interrupted', reason });
