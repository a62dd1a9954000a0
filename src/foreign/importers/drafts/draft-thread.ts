import { on } from 'node:events';
import type { Worker } from 'node:worker_threads';
import { messageOf, VerbatimError } from '../../../events/errors.js';
import { builtFile } from '../../../platform/package-files.js';
import type { ImportSetup } from '../import-services.js';
import type { Draft, DraftOrder } from './draft.js';

/** A `Drafter` in a thread of its own. */
export class DraftThread {
  readonly #worker: Worker;
  /** The answers come in the order of the questions. */
  readonly #answers: AsyncIterator<unknown[], unknown[]>;

  constructor({ env, models }: ImportSetup) {
    const { Worker } = process.getBuiltinModule('node:worker_threads');
    const workerData: ImportSetup = { env: env && { ...env }, models };
    this.#worker = new Worker(builtFile('import-worker.js'), { workerData, execArgv: [] });
    this.#answers = on(this.#worker, 'message');
  }

  async draft(order: DraftOrder): Promise<Draft | undefined> {
    this.#worker.postMessage(order);
    try {
      const answer = await this.#answers.next();
      // Only the first who waits hears of a crash. For the others, the answers just end.
      return answer.done ? undefined : (answer.value[0] as Draft | undefined);
    } catch (cause) {
      throw new VerbatimError('unavailable', `A thread of the import has failed: ${messageOf(cause)}`, { cause });
    }
  }

  async close(): Promise<void> {
    await this.#worker.terminate();
  }
}
