import { Dearest } from './dearest.js';
import { addSpend, emptySpend, type Spend } from './item.js';

/** An event that a figure leads to. */
export interface EventPlace {
  session: string;
  seq: number;
}

const MAX_EVENTS = 10;

/** The sum of some items' spends, which leads to the events of the dearest. */
export class Tally {
  readonly spend = emptySpend();
  readonly #dearest = new Dearest<EventPlace>(MAX_EVENTS);

  /** Each event comes once, though it may hold several items. */
  get events(): EventPlace[] {
    return [...new Map(this.#dearest.values.map((place) => [`${place.session} ${place.seq}`, place])).values()];
  }

  add(spend: Spend, place: EventPlace): void {
    addSpend(this.spend, spend);
    this.#dearest.add(spend, place);
  }
}
