import type { LogWriter } from '../core/log/log-writer.js';
import { streamOutput } from '../core/pipeline/live-output.js';
import { escapeReservedTags } from '../events/agent-frame.js';
import { textParts } from '../events/content.js';
import { messageOf, VerbatimError } from '../events/errors.js';
import { SHELL_ORIGIN } from '../events/vocabulary/shell.js';
import { clip } from '../seams/tool-output.js';
import type { ToolOutput } from '../seams/tools.js';
import type { Execution, World } from '../seams/world.js';
import { OutputCapture } from '../tools/output/output-capture.js';
import { describeExit } from '../tools/shell/jobs.js';
import type { Opening } from './opening/opening.js';

const TIMEOUT_MS = 3_600_000;
const MAX_COMMAND_CHARACTERS = 100_000;
/** How much of the output the log keeps for the user, and how much the model is shown. */
const MAX_OUTPUT_BYTES = { user: 128 * 2 ** 10, model: 16 * 2 ** 10 };

/** What has come of a command of the user's own. */
export interface ShellResult {
  /** Standard output and standard error, as they were written. Of a long output, this is the start and the end. */
  output: string;
  /** How the command ended, such as `exit code 1` or `stopped`. */
  ending: string;
  isError: boolean;
}

/** Throws if a command is empty, too large, or one that no shell can take. */
export function checkShellCommand(command: string): void {
  if (typeof command !== 'string' || !command.trim()) throw new VerbatimError('usage', 'The command is empty.');
  if (command.includes('\0')) throw new VerbatimError('usage', 'A command cannot hold a NUL character.');
  if (command.length > MAX_COMMAND_CHARACTERS) {
    throw new VerbatimError('usage', 'The command is longer than 100,000 characters. Put it in a script.');
  }
}

/** Makes a session's `UserShell`. The session does not close before the end of each command is logged. */
export function openUserShell(opening: Opening, log: LogWriter): UserShell {
  const shell = new UserShell(opening, log);
  opening.cleanup.add('shell', () => shell.settled());
  return shell;
}

/** Runs the commands that the user types, logs them, and leaves word of them for the model's next step. */
export class UserShell {
  readonly #opening: Pick<Opening, 'services' | 'options'>;
  readonly #log: LogWriter;
  readonly #running = new Set<Promise<unknown>>();
  #stopped = new AbortController();

  constructor(opening: Pick<Opening, 'services' | 'options'>, log: LogWriter) {
    this.#opening = opening;
    this.#log = log;
  }

  get isRunning(): boolean {
    return this.#running.size > 0;
  }

  async settled(): Promise<void> {
    await Promise.allSettled(this.#running);
  }

  /** Stops the commands that run now. */
  stop(): void {
    this.#stopped.abort();
    this.#stopped = new AbortController();
  }

  /** The command's start is staged before this returns. */
  run(world: World, command: string, signal: AbortSignal): Promise<ShellResult> {
    const stopped = AbortSignal.any([signal, this.#stopped.signal]);
    const running = this.#runAndLog(world, command, stopped).finally(() => this.#running.delete(running));
    this.#running.add(running);
    return running;
  }

  async #runAndLog(world: World, command: string, signal: AbortSignal): Promise<ShellResult> {
    const log = this.#log;
    const { secrets, ambient } = this.#opening.services;
    const id = `shell_${ambient.id()}`;
    log.append({ type: 'shell/started', source: 'user', data: { id, command } });
    await log.commit();

    const capture = new OutputCapture();
    const showOutput = streamOutput({ secrets, onOutput: this.#opening.options.onOutput }, log.lease.session, id);
    const onOutput = (chunk: Buffer) => {
      capture.add(chunk);
      showOutput?.(chunk);
    };
    const outcome = await execute(world, { command, signal, onOutput, timeoutMs: TIMEOUT_MS, isByUser: true });

    // Masking comes before cutting, which could leave half a key.
    const output = log.asStored(capture.toOutput());
    const result = log.asStored({ ...outcome, output: clip(output, MAX_OUTPUT_BYTES.user) });
    const content = textParts(noteForModel(command, output, result.ending));
    log.append({ type: 'shell/ended', source: 'user', data: { id, ...result } });
    log.append({ type: 'inbox/added', source: 'user', data: { kind: 'context', content, origin: SHELL_ORIGIN } });
    await log.commit();
    return result;
  }
}

async function execute(world: World, execution: Execution): Promise<Omit<ShellResult, 'output'>> {
  try {
    await world.ready();
    const exit = await world.exec(execution);
    const isError = exit.ended === 'exit' ? exit.code !== 0 : exit.ended === 'timeout';
    return { ending: describeExit(exit), isError };
  } catch (error) {
    return { ending: messageOf(error), isError: true };
  }
}

/** The output is quoted, because a program's words must not pass for the user's. */
function noteForModel(command: string, output: ToolOutput, ending: string): string {
  const shown = clip(output, MAX_OUTPUT_BYTES.model).trimEnd();
  const quoted = shown ? ['Its output, as data:', shown.replace(/^/gm, '> ')] : ['It had no output.'];
  const body = [`The user ran this command (${ending}):`, command, ...quoted].join('\n');
  return `<context>\n${escapeReservedTags(body)}\n</context>`;
}
