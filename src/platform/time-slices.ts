import { setImmediate } from 'node:timers/promises';

const SLICE_MS = 1;

/**
 * Lets a long computation share the process with a keyboard or a server. Await the returned function between steps:
 * about once a millisecond it gives a promise that waits for other work, and otherwise nothing.
 */
export function timeSlices(): () => Promise<void> | undefined {
  let sliceEnd = performance.now() + SLICE_MS;

  async function giveWay(): Promise<void> {
    await setImmediate();
    sliceEnd = performance.now() + SLICE_MS;
  }
  return () => (performance.now() < sliceEnd ? undefined : giveWay());
}
