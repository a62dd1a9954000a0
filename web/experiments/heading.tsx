import type { ReactNode } from 'react';

const takeFocus = (element: HTMLElement | null) => element?.focus();

/** A page's heading. It takes the focus, since the link or the button that led here is gone. */
export function Heading({ children }: { children: ReactNode }) {
  return (
    <h2 tabIndex={-1} ref={takeFocus}>
      {children}
    </h2>
  );
}
