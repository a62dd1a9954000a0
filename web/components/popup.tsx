import { type HTMLAttributes, type RefObject, useLayoutEffect, useRef } from 'react';

const GAP = 4;
const SCREEN_MARGIN = 8;
const MAX_HEIGHT = 340;

interface PopupProps extends HTMLAttributes<HTMLDivElement> {
  anchor: RefObject<HTMLElement | null>;
}

/** Floats a list at a control, on the side that has room. A press on the list leaves the focus where it is. */
export function Popup({ anchor, ...attributes }: PopupProps) {
  const ref = useRef<HTMLDivElement>(null);

  useLayoutEffect(() => {
    const follow = () => ref.current && anchor.current && place(ref.current, anchor.current.getBoundingClientRect());
    follow();

    const listening = new AbortController();
    addEventListener('resize', follow, { signal: listening.signal });
    addEventListener('scroll', follow, { signal: listening.signal, capture: true });
    return () => listening.abort();
  });

  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: the role comes with the attributes.
    <div ref={ref} className="popup" tabIndex={-1} onMouseDown={(event) => event.preventDefault()} {...attributes} />
  );
}

function place(popup: HTMLElement, anchor: DOMRect): void {
  const { style } = popup;
  style.minWidth = `${anchor.width}px`;

  const roomAbove = anchor.top - GAP - SCREEN_MARGIN;
  const roomBelow = innerHeight - anchor.bottom - GAP - SCREEN_MARGIN;
  const goesAbove = roomBelow < Math.min(popup.scrollHeight, MAX_HEIGHT) && roomAbove > roomBelow;
  style.maxHeight = `${Math.min(MAX_HEIGHT, goesAbove ? roomAbove : roomBelow)}px`;
  style.top = `${goesAbove ? anchor.top - GAP - popup.offsetHeight : anchor.bottom + GAP}px`;
  style.left = `${Math.max(SCREEN_MARGIN, Math.min(anchor.left, innerWidth - SCREEN_MARGIN - popup.offsetWidth))}px`;
}
