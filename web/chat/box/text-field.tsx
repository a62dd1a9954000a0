import { type ClipboardEvent, type KeyboardEvent, useLayoutEffect, useRef, useState } from 'react';
import { flushSync } from 'react-dom';
import type { CommandSummary } from '../../../src/frontends/open-sessions/open-sessions.js';
import { focusComposer, focusWaiting, isField, isTouchScreen, TEXTAREA_ID } from './focus.js';
import { MENU_ID, type Menu, MenuList, optionId, type Place, useMenu } from './suggestions.js';

interface TextFieldProps {
  text: string;
  placeholder: string;
  place: Place;
  pageCommands: CommandSummary[];
  onChange(text: string): void;
  onFiles(files: File[]): void;
  onEnter(): void;
  onEscape?(): void;
}

type KeyActions = Record<string, (() => void) | undefined>;

/** The field in which a message is written, with its suggestions. */
export function TextField(props: TextFieldProps) {
  const { text, placeholder, place, pageCommands, onChange, onFiles, onEnter, onEscape } = props;
  const field = useRef<HTMLTextAreaElement>(null);
  const [cursor, setCursor] = useState(text.length);
  const before = text.slice(0, cursor);
  const menu = useMenu(before, place, pageCommands);
  const isMenuOpen = menu.suggestions.length > 0;

  function putCursor(position: number): void {
    field.current?.setSelectionRange(position, position);
    setCursor(position);
  }

  function complete(completed: string): void {
    flushSync(() => onChange(completed + text.slice(cursor).replace(/^ /, '')));
    field.current?.focus();
    putCursor(completed.length);
  }

  // biome-ignore lint/correctness/useExhaustiveDependencies: the page exists for typing here, so it starts here.
  useLayoutEffect(() => {
    // The user may have begun to type elsewhere, such as in the search, while the page was loading.
    if (!isField(document.activeElement)) focusComposer();
    putCursor(text.length);
  }, []);

  const usualKeys = { Enter: onEnter, Escape: onEscape, ArrowUp: text ? undefined : focusWaiting };
  const keys = isMenuOpen ? menuKeys(menu, text, complete, onEnter) : usualKeys;
  return (
    <>
      <MenuList menu={menu} onPick={complete} />
      <textarea
        ref={field}
        id={TEXTAREA_ID}
        aria-label="Message"
        aria-controls={isMenuOpen ? MENU_ID : undefined}
        aria-activedescendant={isMenuOpen ? optionId(menu.selected) : undefined}
        rows={2}
        placeholder={placeholder}
        value={text}
        onChange={({ target }) => {
          onChange(target.value);
          setCursor(target.selectionStart);
        }}
        onSelect={({ currentTarget }) => setCursor(currentTarget.selectionStart)}
        onKeyDown={(event) => handleKey(event, keys)}
        onPaste={(event) => handlePaste(event, onFiles)}
      />
    </>
  );
}

/** Enter takes a suggestion, unless that is what has been typed already. */
function menuKeys(menu: Menu, text: string, complete: (completed: string) => void, send: () => void): KeyActions {
  const completed = menu.suggestions[menu.selected]?.completed ?? text;
  const take = () => complete(completed);
  return {
    ArrowDown: () => menu.move(1),
    ArrowUp: () => menu.move(-1),
    Escape: menu.dismiss,
    Tab: take,
    Enter: completed.trimEnd() === text ? send : take,
  };
}

function handleKey(event: KeyboardEvent, actions: KeyActions): void {
  const action = actions[event.key];
  const isNewLine = event.key === 'Enter' && isTouchScreen() && !event.ctrlKey && !event.metaKey;
  // While an input method composes a character, the keys belong to it.
  if (!action || event.shiftKey || isNewLine || event.nativeEvent.isComposing) return;
  event.preventDefault();
  action();
}

/** Cells of a spreadsheet come both as text and as a picture, and it is the text that the user means. */
function handlePaste(event: ClipboardEvent, onFiles: (files: File[]) => void): void {
  const files = [...event.clipboardData.files];
  const text = event.clipboardData.getData('text/plain');
  const isOnlyName = files.some(({ name }) => text.endsWith(name));
  if (files.length === 0 || (text && !isOnlyName)) return;
  event.preventDefault();
  onFiles(files);
}
