import { useSyncExternalStore } from 'react';

/** The style sheets change to the layout for phones at the same width. */
const NARROW = matchMedia('(width < 820px)');

/** Whether the window is as narrow as a phone's. */
export const useIsNarrow = (): boolean => useSyncExternalStore(onWidthChange, () => NARROW.matches);

function onWidthChange(listener: () => void): () => void {
  NARROW.addEventListener('change', listener);
  return () => NARROW.removeEventListener('change', listener);
}
