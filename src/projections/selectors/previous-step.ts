import type { Event } from '../../events/vocabulary.js';

/**
 * Finds the last step that was answered before request `n`, which is what a break of the cache is measured against.
 * The request just before may be a failed attempt with the same bytes, or a side request.
 */
export function previousStep(events: Event[], n: number): number | undefined {
  const steps = new Set<number>();
  let answered: number | undefined;
  for (const event of events) {
    if (event.type === 'request/sent' && event.data.n === n) break;
    if (event.type === 'request/sent' && event.data.purpose === 'step') steps.add(event.data.n);
    if (event.type === 'assistant/message' && steps.has(event.data.request)) answered = event.data.request;
  }
  return answered;
}
