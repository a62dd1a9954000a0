import { type KeyboardEvent, useRef, useState } from 'react';
import { moveFocus } from './move-focus.js';
import { Popup } from './popup.js';

/** One entry of a menu. */
export interface MenuItem {
  name: string;
  isDestructive?: boolean;
  run(): void;
}

/** A button that opens a list of actions. The arrow keys move in the list, and Esc shuts it. */
export function Menu({ label, items }: { label: string; items: MenuItem[] }) {
  const buttonRef = useRef<HTMLButtonElement>(null);
  const [isOpen, setOpen] = useState(false);

  function close(): void {
    buttonRef.current?.focus();
    setOpen(false);
  }

  function onKeyDown(event: KeyboardEvent<HTMLElement>): void {
    if (event.key === 'Escape' || event.key === 'Tab') close();
    else moveFocus(event, '[role=menuitem]');
    event.stopPropagation();
  }

  return (
    <>
      <button
        type="button"
        ref={buttonRef}
        aria-label={label}
        title={label}
        aria-haspopup="menu"
        aria-expanded={isOpen}
        // The open list must keep the focus, or it would shut and this click would open it again.
        onMouseDown={(event) => isOpen && event.preventDefault()}
        onClick={() => (isOpen ? close() : setOpen(true))}
      >
        ⋯
      </button>
      {isOpen && (
        <Popup
          anchor={buttonRef}
          role="menu"
          onKeyDown={onKeyDown}
          onBlur={({ currentTarget, relatedTarget }) => setOpen(currentTarget.contains(relatedTarget))}
        >
          {items.map((item, index) => (
            <Entry key={item.name} item={item} isFirst={index === 0} onRun={close} />
          ))}
        </Popup>
      )}
    </>
  );
}

function Entry({ item, isFirst, onRun }: { item: MenuItem; isFirst: boolean; onRun(): void }) {
  function run(): void {
    onRun();
    item.run();
  }

  return (
    <button
      type="button"
      role="menuitem"
      className={item.isDestructive ? 'danger' : ''}
      // biome-ignore lint/a11y/noAutofocus: a menu takes the focus when it opens.
      autoFocus={isFirst}
      onClick={run}
    >
      {item.name}
    </button>
  );
}
