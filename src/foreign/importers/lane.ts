import { Semaphore } from 'async-mutex';
import type { PlannedSession } from './import-plan.js';
import { type SessionOutcome, shareOf } from './import-session.js';

/** A session takes the room of one more for each time that its log has this size, which keeps the memory bounded. */
const BYTES_PER_SLOT = 2 * 2 ** 20;

type ImportOne = (session: PlannedSession) => Promise<SessionOutcome>;

/** Limits how many sessions one thread imports at once. */
export class Lane {
  readonly width: number;
  readonly #importOne: ImportOne;
  readonly #slots: Semaphore;

  constructor(width: number, importOne: ImportOne) {
    this.width = width;
    this.#importOne = importOne;
    this.#slots = new Semaphore(width);
  }

  /** Imports a session once there is room for it. */
  import(session: PlannedSession): Promise<SessionOutcome> {
    const slots = Math.min(1 + Math.floor(shareOf(session.source) / BYTES_PER_SLOT), this.width);
    return this.#slots.runExclusive(() => this.#importOne(session), slots);
  }
}
