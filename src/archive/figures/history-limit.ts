import { IMPORTED_CODEC } from '../../codecs/sketch.js';
import { forgetUnitTexts } from '../../codecs/units.js';
import type { State } from '../../projections/session/state.js';

/** At least this much of the latest history stays whole, and at most twice as much. */
const KEPT_CHARACTERS = 4 * 2 ** 20;

const DROPPED: never[] = [];

/**
 * Frees the old texts in the state of an imported session, so that a log of any size is folded in bounded memory.
 * Neither writing to such a log nor its figures need them. A fork's state must stay whole, because it sends them.
 */
export class HistoryLimit {
  /** Whether the entries must still be weighed and compared afterwards, as they are for figures. */
  keepsUnits = true;
  #characters = 0;
  /** The entries up to this event go next. */
  #oldSeq = 0;

  /** Counts text that has come into the state. */
  add(state: State, characters: number): void {
    this.#characters += characters;
    if (this.#characters < KEPT_CHARACTERS) return;

    if (state.headers.latest?.data.codec.id === IMPORTED_CODEC) this.#dropOldContent(state);
    this.#characters = 0;
    this.#oldSeq = state.seq;
  }

  #dropOldContent({ history, headers }: State): void {
    // The last entry may still get results.
    for (const entry of history.entries.slice(0, -1)) {
      if (entry.tag.seq > this.#oldSeq || entry.content === DROPPED) continue;
      if (this.keepsUnits) forgetUnitTexts(entry);
      Object.assign(entry, { content: DROPPED, results: DROPPED, header: undefined });
    }
    for (const seq of headers.bySeq.keys()) {
      if (seq !== headers.latest?.seq) headers.bySeq.delete(seq);
    }
  }
}
