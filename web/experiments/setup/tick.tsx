import type { InputHTMLAttributes, KeyboardEvent } from 'react';
import type { Kept } from './edits.js';

interface TickProps extends Omit<InputHTMLAttributes<HTMLInputElement>, 'onChange'> {
  kept: Kept;
  onChange(isKept: boolean, withShift: boolean): void;
}

/** A checkbox that is ticked for what a probe keeps. */
export function Tick({ kept, onChange, ...input }: TickProps) {
  return (
    <input
      {...input}
      type="checkbox"
      checked={kept === 'all'}
      ref={(element) => {
        if (element) element.indeterminate = kept === 'some';
      }}
      onChange={({ target, nativeEvent }) => onChange(target.checked, (nativeEvent as MouseEvent).shiftKey)}
    />
  );
}

const STEPS: Record<string, number> = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10 };

/** Moves between the checkboxes of a list by the arrow keys, so that Tab need not stop at each. */
export function moveBetweenTicks(event: KeyboardEvent<HTMLElement>): void {
  const step = STEPS[event.key];
  const { target, currentTarget } = event;
  if (!step || !(target instanceof HTMLInputElement || target instanceof HTMLButtonElement)) return;

  const ticks = [...currentTarget.querySelectorAll<HTMLElement>('input[type=checkbox]:enabled')];
  const current = ticks.findLastIndex((tick) => tick === target || isBefore(tick, target));
  event.preventDefault();
  ticks[Math.min(Math.max(current + step, 0), ticks.length - 1)]?.focus();
}

const isBefore = (a: Node, b: Node) => Boolean(a.compareDocumentPosition(b) & Node.DOCUMENT_POSITION_FOLLOWING);
