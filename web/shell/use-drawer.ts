import { type RefObject, useRef, useState } from 'react';
import { useIsNarrow } from '../components/use-is-narrow.js';

/** The sidebar on a narrow screen. On a wide one it is never open. */
export interface Drawer {
  isOpen: boolean;
  /** The button that opens the drawer, and gets the focus when the drawer shuts. */
  buttonRef: RefObject<HTMLButtonElement | null>;
  open(): void;
  close(): void;
}

/** The drawer is open for one path only, so going anywhere shuts it. */
export function useDrawer(path: string): Drawer {
  const [openPath, setOpenPath] = useState<string>();
  const buttonRef = useRef<HTMLButtonElement>(null);
  const isNarrow = useIsNarrow();
  const isOpen = isNarrow && openPath === path;

  function close(): void {
    if (isOpen) buttonRef.current?.focus();
    setOpenPath(undefined);
  }

  return { isOpen, buttonRef, open: () => setOpenPath(isNarrow ? path : undefined), close };
}
