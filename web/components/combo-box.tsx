import { type KeyboardEvent, useEffect, useId, useRef, useState } from 'react';
import { useResource } from '../data/use-resource.js';
import type { FieldProps } from './fields.js';
import { Popup } from './popup.js';

const MAX_OPTIONS = 100;

interface ComboBoxProps extends FieldProps {
  suggestions: string[];
  /** Gives the API path that has more suggestions for what has been typed. */
  suggestionsPath(typed: string): string | undefined;
  /** Whether a suggestion is only the start of a value, so that picking it goes on to those that complete it. */
  isUnfinished?(text: string): boolean;
  placeholder?: string;
  /** A remark on the value, which is shown beside the label. */
  note?: string;
}

/** A text field with suggestions. Enter, a pick or leaving the field changes its value, and Esc puts the old one back. */
export function ComboBox(props: ComboBoxProps) {
  const { label, value, placeholder, note } = props;
  const id = useId();
  const inputRef = useRef<HTMLInputElement>(null);
  const box = useComboBox(props);
  const isListShown = box.isOpen && box.options.length > 0;

  return (
    <div className="field wide">
      <span className="caption">
        <label htmlFor={id}>{label}</label>
        {note && <small title={note}>{note}</small>}
      </span>
      <input
        id={id}
        ref={inputRef}
        role="combobox"
        aria-autocomplete="list"
        aria-expanded={isListShown}
        aria-controls={`${id}-list`}
        aria-activedescendant={box.active === undefined ? undefined : `${id}-${box.active}`}
        value={box.typed ?? value}
        placeholder={placeholder}
        spellCheck={false}
        autoComplete="off"
        autoCapitalize="none"
        onClick={box.open}
        onChange={({ target }) => box.type(target.value)}
        onKeyDown={box.onKeyDown}
        // Going to another window, as to copy a path, is not leaving the field.
        onBlur={() => document.hasFocus() && box.commit()}
      />
      {isListShown && (
        <Popup anchor={inputRef} id={`${id}-list`} role="listbox" aria-label="Suggestions">
          {box.options.map((option, index) => (
            <Option
              key={option}
              id={`${id}-${index}`}
              text={option}
              isActive={index === box.active}
              onPick={box.pick}
            />
          ))}
        </Popup>
      )}
    </div>
  );
}

interface Editing {
  /** Absent until the user changes the text. */
  typed?: string;
  /** The index of the option that the arrow keys have reached. */
  active?: number;
}

function useComboBox({ value, onChange, suggestions, suggestionsPath, isUnfinished }: ComboBoxProps) {
  const [editing, setEditing] = useState<Editing>();
  const { typed, active } = editing ?? {};
  const loaded = useResource<string[]>(typed ? suggestionsPath(typed) : undefined).value ?? [];
  const options = matching([...loaded, ...suggestions], typed);

  function commit(text = typed?.trim()): void {
    if (text && text !== value && !isUnfinished?.(text)) onChange(text);
    setEditing(undefined);
  }

  function pick(text: string | undefined): void {
    if (text && isUnfinished?.(text)) setEditing({ typed: text });
    else commit(text);
  }

  function move(step: number): void {
    const from = active ?? (step > 0 ? -1 : 0);
    setEditing({ typed, active: options.length > 0 ? (from + step + options.length) % options.length : undefined });
  }

  const keys: Record<string, (() => void) | undefined> = {
    ArrowDown: () => move(1),
    ArrowUp: () => move(-1),
    Enter: () => pick(active === undefined ? typed?.trim() : options[active]),
    Escape: editing && (() => setEditing(undefined)),
  };

  function onKeyDown(event: KeyboardEvent): void {
    const act = keys[event.key];
    if (!act || event.nativeEvent.isComposing) return;
    event.preventDefault();
    event.stopPropagation();
    act();
  }

  const open = () => setEditing(editing ?? {});
  const type = (text: string) => setEditing({ typed: text });
  return { isOpen: editing !== undefined, typed, active, options, open, type, pick, commit, onKeyDown };
}

function matching(suggestions: string[], typed = ''): string[] {
  const wanted = typed.trim().toLowerCase();
  const fitting = suggestions.filter((text) => text !== typed && text.toLowerCase().includes(wanted));
  return [...new Set(fitting)].slice(0, MAX_OPTIONS);
}

interface OptionProps {
  id: string;
  text: string;
  isActive: boolean;
  onPick(text: string): void;
}

function Option({ id, text, isActive, onPick }: OptionProps) {
  const ref = useRef<HTMLButtonElement>(null);
  useEffect(() => {
    if (isActive) ref.current?.scrollIntoView({ block: 'nearest' });
  }, [isActive]);

  return (
    <button
      type="button"
      ref={ref}
      id={id}
      role="option"
      aria-selected={isActive}
      tabIndex={-1}
      onClick={() => onPick(text)}
    >
      {text}
    </button>
  );
}
