import { useEffect } from 'react';
import { unsentMessage } from './unsent.js';

export const TEXTAREA_ID = 'prompt';
/** What can wait for the user, the most pressing first. */
const WAITING_PARTS = ['.question', '.plan-approval', '.failure', '.waiting'];
/** No page takes longer than this to show its message box. */
const MAX_HANDOVER_MS = 10_000;

/** Whether the keyboard is probably one on the screen, which covers half the page and has no Shift-Enter. */
export const isTouchScreen = (): boolean => matchMedia('(hover: none) and (pointer: coarse)').matches;

/** Puts the cursor into the message box, if the page has one. On a touch screen, only a tap on the box does that. */
export function focusComposer(): void {
  if (!isTouchScreen()) focusTextarea();
}

function focusTextarea(): void {
  document.getElementById(TEXTAREA_ID)?.focus();
}

/** Puts the focus on the first button of what waits for the user at the end of the conversation. */
export function focusWaiting(): void {
  const buttons = WAITING_PARTS.map((part) => document.querySelector<HTMLElement>(`${part} button:not(.more)`));
  buttons.find((button) => button !== null)?.focus();
}

/** Whether an element takes what is typed, or is in a dialog that does. */
export const isField = (target: EventTarget | null) =>
  target instanceof Element && target.closest('input, textarea, select, dialog') !== null;

/** Whether a key writes a character that no field takes. */
function isStrayCharacter({ key, target, ctrlKey, metaKey, altKey }: KeyboardEvent): boolean {
  return [...key].length === 1 && !isField(target) && !ctrlKey && !metaKey && !altKey;
}

/** Sends what is typed outside any field to the message box. Space still presses a button. */
export function useStrayTyping(): void {
  useEffect(() => {
    function onKeyDown(event: KeyboardEvent): void {
      if (!isStrayCharacter(event) || event.key === ' ') return;
      event.stopPropagation();
      focusTextarea();
    }
    addEventListener('keydown', onKeyDown, { capture: true });
    return () => removeEventListener('keydown', onKeyDown, { capture: true });
  }, []);
}

/** Keeps what is typed while a session's page loads, for the message box that is about to appear. */
export function keepTypingFor(storageKey: string): void {
  const arrived = new AbortController();
  const signal = AbortSignal.any([arrived.signal, AbortSignal.timeout(MAX_HANDOVER_MS)]);

  function onKeyDown(event: KeyboardEvent): void {
    if (!isStrayCharacter(event)) return;
    event.stopPropagation();
    event.preventDefault();
    unsentMessage(storageKey).set((message) => ({ ...message, text: message.text + event.key }));
  }
  addEventListener('keydown', onKeyDown, { capture: true, signal });
  // While the page loads, the focus rests on what was around the old box. That is not the new one yet.
  addEventListener('focusin', ({ target }) => isField(target) && arrived.abort(), { signal });
}
