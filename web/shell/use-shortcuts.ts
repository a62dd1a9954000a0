import { useEffect } from 'react';
import { useLocation } from 'wouter';
import { focusComposer } from '../chat/box/focus.js';
import type { Drawer } from './use-drawer.js';

/** The id of the field that searches all sessions. */
export const SEARCH_ID = 'find';

const IS_APPLE = /Mac|iPhone|iPad/.test(navigator.userAgent);

/** The shortcuts as they are written on this system. */
export const SHORTCUT_NAMES = IS_APPLE ? { new: '⇧⌘O', search: '⌘K' } : { new: 'Ctrl+Shift+O', search: 'Ctrl+K' };

/** Handles the keys that work on every page. None is a bare letter, which may be meant for the message box. */
export function useShortcuts(drawer: Drawer): void {
  const [, navigate] = useLocation();

  useEffect(() => {
    // The field to focus is on the screen only after the next render.
    const shortcuts = {
      new() {
        drawer.close();
        navigate('/');
        requestAnimationFrame(focusComposer);
      },
      search() {
        drawer.open();
        requestAnimationFrame(() => document.getElementById(SEARCH_ID)?.focus());
      },
    };

    function onKeyDown(event: KeyboardEvent): void {
      if (event.key === 'Escape') drawer.close();

      const name = shortcutOf(event);
      if (!name || event.defaultPrevented || document.querySelector('dialog[open]')) return;
      event.preventDefault();
      shortcuts[name]();
    }

    addEventListener('keydown', onKeyDown);
    return () => removeEventListener('keydown', onKeyDown);
  }, [navigate, drawer]);
}

function shortcutOf(event: KeyboardEvent): 'new' | 'search' | undefined {
  const { key, target, ctrlKey, metaKey, altKey, shiftKey } = event;
  const hasCommandKey = IS_APPLE ? metaKey : ctrlKey;
  if (altKey) return undefined;
  if (hasCommandKey && shiftKey && key.toLowerCase() === 'o') return 'new';
  if (hasCommandKey && !shiftKey && key.toLowerCase() === 'k') return 'search';

  const isTyping = target instanceof Element && target.matches('input, textarea, select');
  return key === '/' && !isTyping && !hasCommandKey ? 'search' : undefined;
}
