import { useEffect, useRef, useState } from 'react';
import type { CommandSummary } from '../../../src/frontends/open-sessions/open-sessions.js';
import { completeMention, mentionAtEnd } from '../../../src/frontends/views/prompt/mentions.js';
import { escapeControls } from '../../../src/frontends/views/text.js';
import { commandBeingTyped, matchingCommands } from '../../../src/frontends/views/typed-commands.js';
import { get, query } from '../../data/api.js';
import { useResource } from '../../data/use-resource.js';

export const MENU_ID = 'suggestions';

/** Where a message is being written: in a session, or for a new one in a workspace. */
export type Place = { session: string } | { cwd?: string; preset?: string };

interface Suggestion {
  label: string;
  hint?: string;
  /** What the text before the cursor becomes. */
  completed: string;
}

/** The list above the message box. It is shut while it has no suggestions. */
export interface Menu {
  suggestions: Suggestion[];
  selected: number;
  move(by: number): void;
  dismiss(): void;
}

export const commandsPath = (place: Place) => `/suggestions/commands${query(place)}`;
export const optionId = (index: number) => `${MENU_ID}-${index}`;

/** Suggests the commands or the paths that complete the text before the cursor. */
export function useMenu(before: string, place: Place, pageCommands: CommandSummary[]): Menu {
  const [state, setState] = useState({ before, selected: 0, isDismissed: false });
  if (state.before !== before) setState({ before, selected: 0, isDismissed: false });

  const found = [...useCommands(before, place, pageCommands), ...usePaths(before, place)];
  const suggestions = state.isDismissed ? [] : found;
  const count = suggestions.length;
  const selected = Math.min(state.selected, count - 1);
  return {
    suggestions,
    selected,
    move: (by) => setState({ ...state, selected: (selected + by + count) % count }),
    dismiss: () => setState({ ...state, isDismissed: true }),
  };
}

/** The commands are loaded anew each time that the user begins to type one. */
function useCommands(before: string, place: Place, pageCommands: CommandSummary[]): Suggestion[] {
  const typed = commandBeingTyped(before);
  const { value: own = [] } = useResource<CommandSummary[]>(typed === undefined ? undefined : commandsPath(place));
  if (typed === undefined) return [];

  const all = [...own, ...pageCommands.filter(({ name }) => !own.some((other) => other.name === name))];
  return matchingCommands(all, typed, ({ name }) => name).map(({ name, usage = '', description }) => ({
    label: `/${name} ${usage}`,
    hint: description,
    completed: `/${name} `,
  }));
}

/** The last paths stay until the next have come, so that the list does not flicker. */
function usePaths(before: string, place: Place): Suggestion[] {
  const [paths, setPaths] = useState<string[]>([]);
  const typed = mentionAtEnd(before);
  const address = typed === undefined ? undefined : `/suggestions/paths${query({ ...place, typed })}`;

  useEffect(() => {
    if (!address) return setPaths([]);
    const outdated = new AbortController();
    get<string[]>(address, outdated.signal).then(setPaths, () => outdated.signal.aborted || setPaths([]));
    return () => outdated.abort();
  }, [address]);

  return address ? paths.map((path) => ({ label: path, completed: completeMention(before, path) })) : [];
}

export function MenuList({ menu, onPick }: { menu: Menu; onPick(completed: string): void }) {
  const { suggestions, selected } = menu;
  const list = useRef<HTMLDivElement>(null);
  useEffect(() => {
    list.current?.children[selected]?.scrollIntoView({ block: 'nearest' });
  }, [selected]);

  if (suggestions.length === 0) return null;
  return (
    <div ref={list} id={MENU_ID} className="suggestions" role="listbox" aria-label="Suggestions" tabIndex={-1}>
      {suggestions.map(({ label, hint = '', completed }, index) => (
        <button
          key={label}
          id={optionId(index)}
          type="button"
          role="option"
          tabIndex={-1}
          aria-selected={index === selected}
          onClick={() => onPick(completed)}
        >
          <code>{escapeControls(label)}</code> <span className="quiet">{escapeControls(hint)}</span>
        </button>
      ))}
    </div>
  );
}
