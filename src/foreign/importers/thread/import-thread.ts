import { availableParallelism } from 'node:os';
import type { Worker } from 'node:worker_threads';
import type { MessageConnection } from 'vscode-jsonrpc/node';
import { messageOf, VerbatimError } from '../../../events/errors.js';
import { builtFile } from '../../../platform/package-files.js';
import type { Store } from '../../../seams/store.js';
import { BUILT_IN_IMPORTERS } from '../built-in.js';
import type { PlannedSession } from '../import-plan.js';
import type { ImportServices } from '../import-services.js';
import type { ImportWatch, SessionOutcome } from '../import-session.js';
import type { FoundSession } from '../reading/discover.js';
import { hasLinesName } from '../reading/log-files.js';
import {
  type Job,
  loadConnector,
  receiveFault,
  type SentFault,
  type StoreAnswer,
  type StoreMethod,
  sendFault,
} from './protocol.js';

/** The thread has its own code to compile, which pays only with this much to read. */
const MIN_TOTAL_BYTES = 64 * 2 ** 20;
/** Longer logs take much memory. They stay in the main thread, which reads one of them at a time. */
const MAX_LOG_BYTES = 16 * 2 ** 20;

/** Whether the thread can import a session. It has no plugins, and it would open a file anew for each session in it. */
export function fitsThread({ importer, file, sessionsInFile }: FoundSession): boolean {
  const isPlainLog = hasLinesName(file.path) && sessionsInFile === 1;
  return BUILT_IN_IMPORTERS.includes(importer) && isPlainLog && file.bytes <= MAX_LOG_BYTES;
}

/** Whether it is worth starting the thread for these sessions. */
export function needsThread(sources: FoundSession[]): boolean {
  const bytes = sources.filter(fitsThread).reduce((sum, { file }) => sum + file.bytes, 0);
  return bytes >= MIN_TOTAL_BYTES && availableParallelism() > 1;
}

/** A thread that turns logs into finished records, and hands them to this thread's store. */
export class ImportThread {
  readonly #worker: Worker;
  readonly #connection: MessageConnection;
  #crash: unknown;

  private constructor(worker: Worker, connection: MessageConnection, store: Store, watch: ImportWatch) {
    this.#worker = worker;
    this.#connection = connection;

    connection.onRequest<StoreAnswer, never>('store', (method: StoreMethod, args: unknown[]) =>
      callStore(store, method, args),
    );
    connection.onNotification('read', watch.onRead);
    connection.listen();
    watch.signal.addEventListener('abort', this.#stop);
    worker.on('error', (error) => {
      this.#crash = error;
    });
    // This rejects the requests that are under way.
    worker.on('exit', () => {
      watch.signal.removeEventListener('abort', this.#stop);
      connection.dispose();
    });
  }

  static async start({ store, setup }: ImportServices, watch: ImportWatch): Promise<ImportThread> {
    const connect = await loadConnector();
    const { Worker } = process.getBuiltinModule('node:worker_threads');
    const workerData = { env: setup.env && { ...setup.env }, models: setup.models };
    const worker = new Worker(builtFile('import-worker.js'), { workerData, execArgv: [] });
    return new ImportThread(worker, connect(worker), store, watch);
  }

  async import({ source, depth }: PlannedSession): Promise<SessionOutcome> {
    const job: Job = { file: source.file, program: source.importer.name, foreignId: source.session.id, depth };
    try {
      const outcome = await this.#connection.sendRequest<SessionOutcome>('import', job);
      return 'fault' in outcome ? { ...outcome, fault: receiveFault(outcome.fault as SentFault) } : outcome;
    } catch (error) {
      const cause = this.#crash ?? error;
      throw new VerbatimError('unavailable', `A thread of the import has failed: ${messageOf(cause)}`, { cause });
    }
  }

  async close(): Promise<void> {
    await this.#worker.terminate();
  }

  readonly #stop = () => void this.#connection.sendNotification('stop');
}

async function callStore(store: Store, method: StoreMethod, args: unknown[]): Promise<StoreAnswer> {
  try {
    return { value: await Reflect.apply(store[method], store, args) };
  } catch (error) {
    return { fault: sendFault(error) };
  }
}
