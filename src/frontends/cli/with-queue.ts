import { openQueue, type Queue } from '../../providers/store/postgres/queue.js';
import { loadRuntime } from '../../runtime/load-runtime.js';
import type { RuntimeInternals } from '../../runtime/runtime.js';

/** Starts a runtime and opens the queue in its store, for the length of the work. */
export async function withQueue(
  role: { isWorker: boolean },
  work: (internals: RuntimeInternals, queue: Queue) => Promise<number>,
): Promise<number> {
  const { startRuntime } = await loadRuntime();
  const internals = await startRuntime({});
  try {
    const queue = await openQueue(internals.services.configLoader.storeUrl, role);
    return await work(internals, queue).finally(() => queue.close());
  } finally {
    await internals.runtime.dispose();
  }
}
