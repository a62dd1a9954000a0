import { useMemo, useSyncExternalStore } from 'react';

/** The style sheets change to the layout for phones at the same width. */
const PHONE_WIDTH = 820;

/** Whether the window is narrower than so many pixels, which by default means a phone. */
export function useIsNarrow(width = PHONE_WIDTH): boolean {
  const query = useMemo(() => matchMedia(`(width < ${width}px)`), [width]);

  function subscribe(listener: () => void): () => void {
    query.addEventListener('change', listener);
    return () => query.removeEventListener('change', listener);
  }

  return useSyncExternalStore(subscribe, () => query.matches);
}
