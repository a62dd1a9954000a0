import type { RuntimeOptions } from '../../runtime/options.js';
import { type SessionRunner, startSessionRunner } from '../../runtime/session-runner.js';

/** Starts the part of a runtime that runs sessions, for the length of the work. */
export async function withSessionRunner<Result>(
  options: RuntimeOptions,
  work: (runner: SessionRunner) => Promise<Result>,
): Promise<Result> {
  const runner = await startSessionRunner(options);
  try {
    return await work(runner);
  } finally {
    await runner.dispose();
  }
}
