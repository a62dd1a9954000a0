import { useEffect } from 'react';
import type { Plan } from '../../../src/frontends/open-sessions/experiments/plan.js';

/** Browsers limit how often a page may change its history. */
const SAVE_PAUSE_MS = 300;

/** What the form starts with. It is the state of the page's history entry, and never has an address. */
export type Draft = Partial<Pick<Plan, 'question' | 'model'>>;

/** Keeps the form's draft, so that a reload or the Back button brings it back. */
export function useSavedDraft(question: Draft['question'], model: Draft['model']): void {
  const json = JSON.stringify({ question, model });
  useEffect(() => {
    const timer = setTimeout(() => history.replaceState(JSON.parse(json), ''), SAVE_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [json]);
}
