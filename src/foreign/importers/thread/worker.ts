import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { SYSTEM_AMBIENT } from '../../../core/log/system-ambient.js';
import type { Store } from '../../../seams/store.js';
import { BUILT_IN_IMPORTERS } from '../built-in.js';
import { createImportServices } from '../import-services.js';
import { importSession, type SessionOutcome } from '../import-session.js';
import { findSessionsInFile } from '../reading/discover.js';
import {
  type Job,
  loadConnector,
  receiveFault,
  STORE_METHODS,
  type StoreAnswer,
  type StoreMethod,
  sendFault,
} from './protocol.js';

// This is the entry point of an import's thread.

/** Each message takes a turn of the main thread's, which the store's answers have to wait for. */
const BYTES_PER_REPORT = 2 ** 20;

const connect = await loadConnector();
const connection = connect(parentPort as MessagePort);
const stopped = new AbortController();
const services = createImportServices({ store: remoteStore(), ambient: SYSTEM_AMBIENT }, workerData);
let unreportedBytes = 0;

connection.onRequest<SessionOutcome, never>('import', async (job: Job): Promise<SessionOutcome> => {
  const outcome = await runJob(job).catch((fault: unknown) => ({ fault, warnings: [] }));
  return 'fault' in outcome ? { ...outcome, fault: sendFault(outcome.fault) } : outcome;
});
connection.onNotification('stop', () => stopped.abort());
connection.listen();

async function runJob({ file, program, foreignId, depth }: Job): Promise<SessionOutcome> {
  const importers = BUILT_IN_IMPORTERS.filter(({ name }) => name === program);
  const [source] = await findSessionsInFile(importers, file, () => {});
  if (source?.session.id !== foreignId) throw new Error('it was replaced during the import.');

  const outcome = await importSession(services, { source, depth }, { onRead, signal: stopped.signal });
  reportProgress();
  return outcome;
}

function onRead(bytes: number): void {
  unreportedBytes += bytes;
  if (unreportedBytes >= BYTES_PER_REPORT) reportProgress();
}

function reportProgress(): void {
  void connection.sendNotification('read', unreportedBytes);
  unreportedBytes = 0;
}

/** It has only the methods that an import calls. */
function remoteStore(): Store {
  const methods = STORE_METHODS.map((method) => [method, (...args: unknown[]) => callStore(method, args)]);
  return Object.fromEntries(methods);
}

async function callStore(method: StoreMethod, args: unknown[]): Promise<unknown> {
  const answer = await connection.sendRequest<StoreAnswer>('store', method, args);
  if ('fault' in answer) throw receiveFault(answer.fault);
  return answer.value;
}
