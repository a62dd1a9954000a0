import type { Event } from '../../events/vocabulary.js';
import { CostReader } from '../../projections/questions/cost.js';
import type { SessionFigures } from '../../projections/selectors/request-figures.js';
import type { State } from '../../projections/session/state.js';

/** The figures need the whole history in memory. Those of a longer session are left to the first question about costs. */
const MAX_CHARACTERS = 8 * 2 ** 20;

const DROPPED: never[] = [];

/** Derives a session's figures while it is imported, so that no question has to fold its log again. */
export class FigureFollower {
  #reader: CostReader | undefined;
  #characters = 0;

  constructor(session: string) {
    this.#reader = new CostReader(session);
  }

  /** The figures so far, unless the session is too long. */
  get figures(): SessionFigures | undefined {
    return this.#reader?.figures;
  }

  visit(event: Event, state: State): void {
    this.#reader?.visit(event, state);
  }

  /** Counts text that has come into the state. Once there is too much, it gives up the figures and frees the text. */
  limitMemory(state: State, characters: number): void {
    this.#characters += characters;
    if (this.#characters <= MAX_CHARACTERS) return;
    this.#reader = undefined;
    dropOldContent(state);
  }
}

/**
 * Frees the content of all but the last history entry, and all but the latest header.
 * Writing needs only the positions of the entries, so a log of any size can be imported in bounded memory.
 */
function dropOldContent({ history: { entries }, headers }: State): void {
  for (let index = entries.length - 2; index >= 0; index--) {
    const entry = entries[index];
    if (!entry || entry.content === DROPPED) break;
    Object.assign(entry, { content: DROPPED, results: DROPPED, header: undefined });
  }
  for (const seq of headers.bySeq.keys()) {
    if (seq !== headers.latest?.seq) headers.bySeq.delete(seq);
  }
}
