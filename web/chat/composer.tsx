import { Mutex } from 'async-mutex';
import { type ReactNode, useState } from 'react';
import type { CommandSummary } from '../../src/frontends/open-sessions/open-sessions.js';
import { shellCommandIn } from '../../src/frontends/views/prompt/shell-line.js';
import { ErrorMessage } from '../components/feedback.js';
import type { Action } from '../data/use-action.js';
import { useSnapshot } from '../data/use-snapshot.js';
import { AttachButton, Attachments, checkImages, useDroppedFiles } from './box/attachments.js';
import { focusComposer } from './box/focus.js';
import type { Place } from './box/suggestions.js';
import { TextField } from './box/text-field.js';
import { type Message, NO_MESSAGE, putBack, unsentMessage } from './box/unsent.js';

export { focusComposer };

interface ComposerProps {
  /** The key under which the unsent message is kept. */
  storageKey: string;
  placeholder: string;
  sendLabel: string;
  place: Place;
  /** The commands that the page itself carries out. */
  pageCommands?: CommandSummary[];
  /** The box shows this action's error. All that is done around the box shares it, so that an old error goes. */
  action: Action;
  onSend(message: Message): Promise<unknown>;
  /** There is a Stop button only while this is given. */
  onStop?(): Promise<unknown>;
  /** What is shown in place of the pickers while the box is narrow. Without it, they are always shown. */
  pickedSummary?: string;
  /** The pickers beside the buttons. */
  children?: ReactNode;
}

/** The message box, with its buttons. */
export function Composer(props: ComposerProps) {
  const { placeholder, sendLabel, place, pageCommands = [], action, onStop, pickedSummary, children } = props;
  const { message, isEmpty, setText, attach, detach, send } = useMessage(props);
  const isCommand = message.images.length === 0 && shellCommandIn(message.text) !== undefined;
  useDroppedFiles(attach);

  function stop(): void {
    focusComposer();
    if (onStop) void action.run(onStop);
  }

  return (
    <div className="composer">
      <ErrorMessage text={action.error} />
      <div className={isCommand ? 'box command' : 'box'}>
        <Attachments images={message.images} onRemove={detach} />
        <TextField
          text={message.text}
          placeholder={placeholder}
          place={place}
          pageCommands={pageCommands}
          onChange={setText}
          onFiles={attach}
          onEnter={send}
          onEscape={onStop && stop}
        />
        <div className="row">
          {pickedSummary && <PickersToggle summary={pickedSummary} />}
          <div className="pickers">{children}</div>
          <AttachButton onFiles={attach} />
          {onStop && (
            <button type="button" title="Esc" onClick={stop}>
              Stop
            </button>
          )}
          <button type="button" className="primary" title="Enter" disabled={isEmpty} onClick={send}>
            {isCommand ? 'Run' : sendLabel}
          </button>
        </div>
      </div>
    </div>
  );
}

/** The style sheet shows this button in a narrow box, and the pickers there only while it is expanded. */
function PickersToggle({ summary }: { summary: string }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <button
      type="button"
      className="settings-toggle"
      title="Change how this session runs"
      aria-expanded={isOpen}
      onClick={() => setOpen(!isOpen)}
    >
      {summary}
    </button>
  );
}

function useMessage({ storageKey, action, onSend }: ComposerProps) {
  const unsent = unsentMessage(storageKey);
  const message = useSnapshot(unsent);
  const [inOrder] = useState(() => new Mutex());
  const isEmpty = !message.text.trim() && message.images.length === 0;

  function setImages(images: File[]): void {
    focusComposer();
    void action.run(async () => {
      checkImages(images);
      unsent.set((present) => ({ ...present, images }));
    });
  }

  /** The box empties at once, so that the user can type on. A message that fails comes back. */
  function send(): void {
    focusComposer();
    if (isEmpty) return;
    unsent.set(NO_MESSAGE);
    void action.run(() =>
      inOrder
        .runExclusive(() => onSend(message))
        .catch((error) => {
          putBack(storageKey, message);
          throw error;
        }),
    );
  }

  return {
    message,
    isEmpty,
    send,
    setText: (text: string) => unsent.set((present) => ({ ...present, text })),
    attach: (files: File[]) => setImages([...message.images, ...files]),
    detach: (index: number) => setImages(message.images.filter((_, other) => other !== index)),
  };
}
