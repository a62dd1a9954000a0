import { HistoryLimit } from '../../../archive/figures/history-limit.js';
import type { Event } from '../../../events/vocabulary.js';
import { CostReader } from '../../../projections/questions/cost.js';
import type { SessionFigures } from '../../../projections/selectors/request-figures.js';
import type { State } from '../../../projections/session/state.js';

/** The figures of more requests would not fit in memory beside the import. They are left to the first question. */
const MAX_REQUESTS = 20_000;

/** Derives a session's figures while it is imported, so that no question has to fold its log again. */
export class FigureFollower {
  readonly #limit = new HistoryLimit();
  #reader: CostReader | undefined;

  constructor(session: string) {
    this.#reader = new CostReader(session);
  }

  /** The figures so far, unless the session is too long. */
  get figures(): SessionFigures | undefined {
    return this.#reader?.figures;
  }

  visit(event: Event, state: State): void {
    this.#reader?.visit(event, state);
    if (state.requests.count <= MAX_REQUESTS) return;
    this.#reader = undefined;
    this.#limit.keepsUnits = false;
  }

  /** Counts text that has come into the state, and frees the oldest. */
  limitMemory(state: State, characters: number): void {
    this.#limit.add(state, characters);
  }
}
