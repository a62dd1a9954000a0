import { type FormEvent, type ReactNode, useEffect, useId, useRef } from 'react';
import { createPortal } from 'react-dom';
import { useAction } from '../data/use-action.js';
import { ErrorMessage } from './feedback.js';

interface DialogProps {
  title: string;
  /** The words on the button that goes ahead. */
  confirm: string;
  isDestructive?: boolean;
  /** Gets the dialog's fields. If it fails, the dialog stays and says why. */
  onConfirm(fields: FormData): Promise<unknown>;
  onClose(): void;
  children: ReactNode;
}

/** Asks the user in front of the page. The focus starts in the first field, or else on Cancel. */
export function Dialog({ title, confirm, isDestructive, onConfirm, onClose, children }: DialogProps) {
  const ref = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const action = useAction();
  useEffect(() => ref.current?.showModal(), []);

  function onSubmit(event: FormEvent<HTMLFormElement>): void {
    event.preventDefault();
    // React would pass the event on to a form that has opened the dialog.
    event.stopPropagation();
    const fields = new FormData(event.currentTarget);
    void action.run(async () => {
      await onConfirm(fields);
      ref.current?.close();
    });
  }

  return createPortal(
    <dialog ref={ref} aria-labelledby={titleId} onClose={onClose}>
      <form onSubmit={onSubmit}>
        <h2 id={titleId}>{title}</h2>
        {children}
        <ErrorMessage text={action.error} />
        <div className="row">
          <button type="button" onClick={() => ref.current?.close()}>
            Cancel
          </button>
          <button type="submit" className={isDestructive ? 'primary danger' : 'primary'} disabled={action.isPending}>
            {confirm}
          </button>
        </div>
      </form>
    </dialog>,
    document.body,
  );
}
