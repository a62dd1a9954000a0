import { setImmediate } from 'node:timers/promises';

const SLICE_MS = 2;

/**
 * Lets a long computation share the process with a keyboard or a server. Await the returned function between steps:
 * every few milliseconds it gives a promise that waits for other work, and otherwise nothing.
 */
export function timeSlices(): () => Promise<void> | undefined {
  let sliceEnd = performance.now() + SLICE_MS;

  async function giveWay(): Promise<void> {
    await setImmediate();
    sliceEnd = performance.now() + SLICE_MS;
  }
  return () => (performance.now() < sliceEnd ? undefined : giveWay());
}
