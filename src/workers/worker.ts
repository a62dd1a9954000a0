import { setTimeout } from 'node:timers/promises';
import { messageOf, toProblem } from '../events/errors.js';
import type { Job, Queue } from '../providers/store/postgres/queue.js';
import type { RuntimeInternals } from '../runtime/runtime.js';
import { JobHandler, type JobOptions } from './job-handler.js';

const POLL_MS = 250;
const RETRY_MS = 2000;

interface WorkerOptions extends JobOptions {
  /** How many sessions the worker runs at once. */
  concurrency: number;
  /** Once this aborts, the worker takes no more sessions, and ends when those that it has are done. */
  drain: AbortSignal;
  warn(text: string): void;
}

/** Takes sessions from the queue, and runs each until it has nothing left to do. */
export async function runWorker(internals: RuntimeInternals, queue: Queue, options: WorkerOptions): Promise<void> {
  const warn = (text: string) => options.warn(internals.services.secrets.mask(text));
  const worker = new Worker(queue, new JobHandler(internals, queue, options), warn);
  await worker.run(options.concurrency, options.drain);
}

/** Keeps a number of jobs running. No failure ends it: each becomes a warning. */
class Worker {
  readonly #queue: Queue;
  readonly #handler: JobHandler;
  readonly #warn: (text: string) => void;
  readonly #running = new Set<Promise<void>>();
  #onJobEnded = () => {};
  /** The queue's latest failure, so that one which repeats is reported only once. */
  #queueFailure = '';

  constructor(queue: Queue, handler: JobHandler, warn: (text: string) => void) {
    this.#queue = queue;
    this.#handler = handler;
    this.#warn = warn;
  }

  async run(concurrency: number, drain: AbortSignal): Promise<void> {
    while (!drain.aborted) {
      const freeSlots = concurrency - this.#running.size;
      const jobs = freeSlots > 0 ? await this.#takeJobs(freeSlots) : [];
      for (const job of jobs) this.#start(job);
      if (jobs.length === 0) await this.#pause();
    }
    await Promise.all(this.#running);
  }

  async #takeJobs(limit: number): Promise<Job[]> {
    try {
      const jobs = await this.#queue.take(limit);
      this.#queueFailure = '';
      return jobs;
    } catch (error) {
      const message = messageOf(error);
      if (message !== this.#queueFailure) this.#warn(`No work can be taken, and the worker keeps trying. ${message}`);
      this.#queueFailure = message;
      await setTimeout(RETRY_MS);
      return [];
    }
  }

  #start(job: Job): void {
    const handling = this.#handle(job).finally(() => {
      this.#running.delete(handling);
      this.#onJobEnded();
    });
    this.#running.add(handling);
  }

  async #handle(job: Job): Promise<void> {
    try {
      await this.#handler.handle(job);
    } catch (error) {
      const { code, message } = toProblem(error);
      // It is normal for another worker to get to a session first.
      if (code !== 'session_in_use') this.#warn(`Session ${job.session}: ${message}`);
    }
  }

  /** Waits until it is time to ask the queue again, or until a job ends and frees a slot. */
  async #pause(): Promise<void> {
    const jobEnded = new Promise<void>((resolve) => {
      this.#onJobEnded = resolve;
    });
    await Promise.race([setTimeout(POLL_MS), jobEnded]);
  }
}
