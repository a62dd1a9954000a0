import type { KeyboardEvent } from 'react';

const ARROW_STEPS: Record<string, number> = { ArrowDown: 1, ArrowUp: -1 };

/** On ↑ or ↓ in one of the elements that a selector finds, moves the focus to the one before or after it, in a ring. */
export function moveFocus(event: KeyboardEvent<HTMLElement>, selector: string): void {
  const step = ARROW_STEPS[event.key];
  if (!step) return;

  const stops = [...event.currentTarget.querySelectorAll<HTMLElement>(selector)];
  const index = stops.indexOf(event.target as HTMLElement);
  if (index < 0) return;

  event.preventDefault();
  stops.at((index + step) % stops.length)?.focus();
}
