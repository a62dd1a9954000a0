import { on } from 'node:events';
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { Drafter } from './draft.js';

// This is the entry point of an import's thread. It answers each order with a draft.

const port = parentPort as MessagePort;
const drafter = new Drafter(workerData);

// With one session at a time, most of what it allocates is garbage before the collector has to copy it.
for await (const [order] of on(port, 'message')) port.postMessage(await drafter.draft(order));
