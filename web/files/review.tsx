import { type KeyboardEvent, useEffect, useRef } from 'react';
import { flushSync } from 'react-dom';
import { focusComposer } from '../chat/box/focus.js';
import type { LiveSession } from '../data/use-live-session.js';
import { Changes } from './changes.js';
import { Undo } from './undo.js';

/** What the review pane shows. */
export type ReviewView = 'changes' | 'undo';

/** With no view, the pane is shut. */
type Show = (view: ReviewView | undefined) => void;

export function ReviewButton({ isOpen, onShow }: { isOpen: boolean; onShow: Show }) {
  return (
    <button
      type="button"
      title="Show the changed files beside the chat"
      aria-pressed={isOpen}
      onClick={() => onShow(isOpen ? undefined : 'changes')}
    >
      Review
    </button>
  );
}

/** Shows the session's changed files beside the chat, and lets the user take them back. */
export function ReviewPane({ session, view, onShow }: { session: LiveSession; view: ReviewView; onShow: Show }) {
  const pane = useRef<HTMLElement>(null);
  useEffect(() => pane.current?.focus(), []);

  function close(): void {
    // On a narrow screen the message box is hidden until the pane has gone.
    flushSync(() => onShow(undefined));
    focusComposer();
  }

  function leaveUndo(): void {
    onShow('changes');
    pane.current?.focus();
  }

  function onKeyDown({ key }: KeyboardEvent): void {
    if (key === 'Escape') close();
  }

  return (
    <aside ref={pane} className="review" aria-label="Review" tabIndex={-1} onKeyDown={onKeyDown}>
      <header>
        <button type="button" aria-pressed={view === 'changes'} onClick={() => onShow('changes')}>
          Changed files
        </button>
        {!session.presence?.foreign && (
          <button type="button" aria-pressed={view === 'undo'} onClick={() => onShow('undo')}>
            Undo a turn
          </button>
        )}
        <button type="button" aria-label="Close the review" title="Esc" onClick={close}>
          ×
        </button>
      </header>
      {view === 'changes' ? <Changes session={session} /> : <Undo session={session} onLeave={leaveUndo} />}
    </aside>
  );
}
