import type { Event } from '../../events/vocabulary.js';

/** What the user has been asked about hosts, and has allowed. Unlike an approval, a question outlives its turn. */
export interface HostAnswers {
  /** The `seq` of each question that has no answer yet. */
  pending: Set<number>;
  /** The patterns that the user has approved for the rest of the session. */
  granted: Set<string>;
}

/** The answers before any event. */
export const emptyHostAnswers = (): HostAnswers => ({ pending: new Set(), granted: new Set() });

/** Folds one event in. */
export function evolveHostAnswers(answers: HostAnswers, event: Event): void {
  switch (event.type) {
    case 'session/created':
      // A fork inherits no answers, and asks again.
      Object.assign(answers, emptyHostAnswers());
      break;
    case 'session/adopted':
      answers.granted.clear();
      break;
    case 'host/asked':
      answers.pending.add(event.seq);
      break;
    case 'host/answered':
      answers.pending.delete(event.data.request);
      if (event.data.covers) answers.granted.add(event.data.covers);
      break;
  }
}
