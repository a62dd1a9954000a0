import type { Runtime } from '../../runtime/interface.js';
import { loadRuntime } from '../../runtime/load-runtime.js';
import type { RuntimeOptions } from '../../runtime/options.js';

/** Starts a runtime for the length of the work. */
export async function withRuntime<Result>(
  options: RuntimeOptions,
  work: (runtime: Runtime) => Promise<Result>,
): Promise<Result> {
  const { createRuntime } = await loadRuntime();
  const runtime = await createRuntime(options);
  try {
    return await work(runtime);
  } finally {
    await runtime.dispose();
  }
}
