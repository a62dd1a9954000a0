import { runAll } from '../kernel/run-all.js';

/** What a session holds, in the order in which it lets go. Any of the others may still log, so the log is last. */
const ORDER = [
  'callers',
  'shell',
  'hosts',
  'recorder',
  'worlds',
  'copy',
  'abandoned copies',
  'observers',
  'plugins',
  'log',
] as const;

type Resource = (typeof ORDER)[number];

/** Collects how to give back what a session takes as it opens. A failed opening and a close both end here. */
export class Cleanup {
  readonly #steps = new Map<Resource, () => unknown>();

  add(resource: Resource, release: () => unknown): void {
    this.#steps.set(resource, release);
  }

  /** Runs every step, also after one has failed, and then fails with the first error. */
  run(): Promise<void> {
    return runAll(ORDER.map((resource) => this.#steps.get(resource)).filter((step) => step !== undefined));
  }
}
