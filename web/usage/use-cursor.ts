import { type KeyboardEvent, type MouseEvent, type PointerEvent, useState } from 'react';

/** Page Up and Page Down move by this share of a chart. */
const PAGE_SHARE = 0.05;

interface CursorOptions {
  count: number;
  /** Where the cursor stands until the user moves it. */
  start: number;
  /** Hears of Enter. */
  onEnter(index: number): void;
  onClick?(index: number): void;
}

/**
 * Lets the user pick one of a chart's columns. The pointer previews a column, and a click or a key moves the cursor.
 * With the `props`, the chart is a slider, so it takes one press of Tab however many columns it has.
 */
export function useCursor({ count, start, onEnter, onClick }: CursorOptions) {
  const [picked, setPicked] = useState<number>();
  const [hovered, setHovered] = useState<number>();
  const clamp = (index: number) => Math.max(0, Math.min(count - 1, index));
  const index = clamp(hovered ?? picked ?? start);

  function indexAt({ clientX, currentTarget }: MouseEvent): number {
    const { left, width } = currentTarget.getBoundingClientRect();
    return clamp(Math.floor(((clientX - left) / width) * count));
  }

  function onKeyDown(event: KeyboardEvent): void {
    const page = Math.ceil(count * PAGE_SHARE);
    const moves: Record<string, number> = {
      ArrowLeft: -1,
      ArrowRight: 1,
      PageUp: -page,
      PageDown: page,
      Home: -count,
      End: count,
    };
    const move = moves[event.key];
    if (event.key === 'Enter') onEnter(index);
    // Alt with an arrow goes back or forward.
    if (move === undefined || event.altKey || event.metaKey) return;

    event.preventDefault();
    setHovered(undefined);
    setPicked(clamp(index + move));
  }

  const props = {
    role: 'slider',
    tabIndex: 0,
    'aria-valuemin': 1,
    'aria-valuemax': count,
    'aria-valuenow': index + 1,
    onKeyDown,
    onPointerMove: (event: PointerEvent) => setHovered(indexAt(event)),
    onPointerLeave: () => setHovered(undefined),
    onClick(event: MouseEvent) {
      setPicked(indexAt(event));
      onClick?.(indexAt(event));
    },
  };
  return { index, props };
}
