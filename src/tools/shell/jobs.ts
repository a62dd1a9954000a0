import { nanoid } from 'nanoid';
import * as z from 'zod';
import { MAX_SECONDS } from '../../events/declare-setting.js';
import { messageOf } from '../../events/errors.js';
import { defineTool } from '../../seams/define-tool.js';
import type { Notify, ToolContext, ToolOutput } from '../../seams/tools.js';
import type { Exit, World } from '../../seams/world.js';
import { UnreadOutput } from '../output/unread-output.js';

/** How long a new job is watched, so that one that fails at once says so. */
const FIRST_LOOK_SECONDS = 0.25;

/** How much of a job's command, and of its last output, goes with the news of its end. */
const COMMAND_CHARACTERS = 80;
const OUTPUT_CHARACTERS = 2000;

/** A command that runs in the background. The model hears of its end once: from a call that reads the job, or as news. */
export class Job {
  readonly id = `job-${nanoid(5)}`;
  readonly command: string;
  readonly startedAt = new Date().toISOString();
  readonly output = new UnreadOutput();
  hasFailed = false;
  readonly #controller = new AbortController();
  readonly #ended: Promise<void>;
  readonly #notify: Notify | undefined;
  /** How many calls are waiting for the output now. */
  #readers = 0;
  #withdrawNews: (() => void) | undefined;
  #isStoppedByModel = false;

  constructor(context: ToolContext, command: string, seconds: number) {
    this.command = command;
    this.#notify = context.notify;
    this.#ended = this.#run(context, command, seconds);
  }

  /** Gives the unread output, after waiting so long for the job to end. */
  async read(seconds: number, signal: AbortSignal): Promise<ToolOutput> {
    this.#readers++;
    const output = await this.output.take(seconds, signal);
    this.#readers--;
    this.#withdrawNews?.();
    return output;
  }

  async stop(by: 'model' | 'user'): Promise<void> {
    this.#isStoppedByModel = by === 'model';
    this.#controller.abort();
    await this.#ended;
  }

  async #run({ world, gate }: ToolContext, command: string, seconds: number): Promise<void> {
    try {
      const { signal } = this.#controller;
      const exit = await world.exec({ command, timeoutMs: seconds * 1000, signal, gate, onOutput: this.output.add });
      this.hasFailed = exit.ended !== 'exit' || exit.code !== 0;
      this.output.ending = describeExit(exit);
    } catch (error) {
      this.hasFailed = true;
      this.output.ending = messageOf(error);
    }
    this.#announceEnd(command);
  }

  #announceEnd(command: string): void {
    const modelKnows = this.#readers > 0 || this.#isStoppedByModel;
    if (modelKnows) return;

    const name = `${this.id} (${abbreviate(command)})`;
    const news = `Background ${name} has ended: ${this.output.ending}`;
    this.#withdrawNews = this.#notify?.(news, this.output.peekAtEnd(OUTPUT_CHARACTERS));
  }
}

function abbreviate(command: string): string {
  const line = command.trim().replace(/\s+/g, ' ');
  return line.length > COMMAND_CHARACTERS ? `${line.slice(0, COMMAND_CHARACTERS).toWellFormed()}…` : line;
}

/** Says in a few words how a command has ended. */
export function describeExit(exit: Exit): string {
  switch (exit.ended) {
    case 'exit':
      return `exit code ${exit.code}`;
    case 'timeout':
      return 'timed out';
    case 'cancel':
      return 'stopped';
  }
}

/** A job lives as long as its world. */
const jobsByWorld = new WeakMap<World, Map<string, Job>>();

/** Lists the jobs that have been started in a world, oldest first. */
export const listJobs = (world: World): Job[] => [...(jobsByWorld.get(world)?.values() ?? [])];

/** Starts a command in the background, and returns its id with its first output. A cancel ends only the wait for that. */
export async function startJob(context: ToolContext, command: string, seconds = MAX_SECONDS): Promise<ToolOutput> {
  const { world, signal } = context;
  const started = new Job(context, command, seconds);
  const jobs = jobsByWorld.get(world) ?? new Map<string, Job>();
  jobs.set(started.id, started);
  jobsByWorld.set(world, jobs);

  const first = await started.read(FIRST_LOOK_SECONDS, signal);
  return { ...first, text: `Started ${started.id}.\n${first.text}`, isError: started.hasFailed };
}

/** Reads or stops a job that `bash` has started. */
export const job = defineTool({
  name: 'job',
  description: 'Read the new output of a background job, or stop it. You are told if it ends.',
  access: 'read',
  parallel: true,
  input: z.strictObject({
    id: z.string(),
    wait_seconds: z.number().nonnegative().max(3600).optional().describe('For it to end'),
    stop: z.boolean().optional(),
  }),
  async run({ id, wait_seconds = 0, stop }, { world, signal }) {
    const jobs = jobsByWorld.get(world);
    const found = jobs?.get(id);
    if (!found) {
      const known = [...(jobs?.keys() ?? [])].join(', ') || 'none';
      throw new Error(`There is no ${id}. Jobs end when the session closes or its rights change. There are: ${known}.`);
    }

    if (stop) await found.stop('model');
    const output = await found.read(wait_seconds, signal);
    return { ...output, isWaiting: !found.output.ending };
  },
});
