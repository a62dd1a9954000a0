import { useState } from 'react';
import type { PickedSettings } from '../settings/pickers.js';
import { useChoices } from '../settings/use-choices.js';

const STORAGE_KEY = 'picks';

/** What the user has picked for a session that has not started yet. */
export type NewSettings = PickedSettings & { cwd?: string };

/**
 * Holds the picks for the next session, and loads what that session would get for the rest. The picks outlive a
 * reload, because the unsent prompt does and may rely on them.
 */
export function useNewSettings() {
  const [picked, setPicked] = useState<NewSettings>(() => JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? '{}'));
  const choices = useChoices(picked);

  function save(next: NewSettings): void {
    setPicked(next);
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify(next));
  }

  return {
    picked,
    choices,
    pick: (change: NewSettings) => save({ ...picked, ...change }),
    /** A pick holds for one session, or "No sandbox" would carry over unnoticed. Only the workspace stays. */
    forgetPicks: () => save({ cwd: picked.cwd }),
  };
}
