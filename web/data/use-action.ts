import { useState } from 'react';
import { messageOf } from '../../src/events/errors.js';

/** Work that the user has started, such as a request behind a button. */
export interface Action {
  /** Runs the work. It never rejects: a failure shows in `error`. */
  run(work: () => Promise<unknown>): Promise<void>;
  isPending: boolean;
  error?: string;
}

/** Tracks whether an action is running, and how it last failed. The failure is forgotten once `progress` changes. */
export function useAction(progress?: unknown): Action {
  const [state, setState] = useState<Omit<Action, 'run'>>({ isPending: false });
  const [seenProgress, setSeenProgress] = useState(progress);
  if (progress !== seenProgress) {
    setSeenProgress(progress);
    setState({ isPending: state.isPending });
  }

  async function run(work: () => Promise<unknown>): Promise<void> {
    setState({ isPending: true });
    try {
      await work();
      setState({ isPending: false });
    } catch (error) {
      setState({ isPending: false, error: messageOf(error) });
    }
  }

  return { ...state, run };
}
