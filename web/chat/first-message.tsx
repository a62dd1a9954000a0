import { type ReactNode, useRef } from 'react';
import { useLocation } from 'wouter';
import { useAction } from '../data/use-action.js';
import { keepTypingFor } from './box/focus.js';
import { postMessage } from './box/send.js';
import { type Message, NO_MESSAGE, unsentMessage } from './box/unsent.js';
import { Composer } from './composer.js';

const STORAGE_KEY = 'new';

interface FirstMessageProps {
  /** What the user has picked for the session. */
  settings: { cwd?: string; preset?: string };
  onStarted?(): void;
  /** The pickers. */
  children: ReactNode;
}

/** The message box that starts a session, and goes to it. */
export function FirstMessageBox({ settings, onStarted, children }: FirstMessageProps) {
  const [, navigate] = useLocation();
  const action = useAction();
  const started = useRef<string>(undefined);

  async function send(message: Message): Promise<void> {
    // A second message that is sent before the page has changed belongs to the same session.
    if (started.current) return postMessage(`/sessions/${started.current}/input`, message, (text) => ({ text }));

    const toBody = (prompt: string) => ({ ...settings, prompt });
    const { session } = await postMessage<{ session: string }>('/sessions', message, toBody);
    started.current = session;
    moveTypingTo(session);
    onStarted?.();
    navigate(`/s/${session}`);
  }

  return (
    <Composer
      storageKey={STORAGE_KEY}
      placeholder="Find out why the tests fail, and fix it"
      sendLabel="Start"
      place={{ cwd: settings.cwd, preset: settings.preset }}
      action={action}
      onSend={send}
    >
      {children}
    </Composer>
  );
}

/** The user may have typed on while the session was opening. */
function moveTypingTo(session: string): void {
  const unsent = unsentMessage(STORAGE_KEY);
  unsentMessage(session).set(unsent.get());
  unsent.set(NO_MESSAGE);
  keepTypingFor(session);
}
