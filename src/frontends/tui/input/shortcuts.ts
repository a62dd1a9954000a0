import type { TerminalApp } from '../app.js';
import { togglePlanMode } from '../commands/settings.js';
import { editPrompt } from './external-editor.js';
import { attachClipboard } from './images.js';
import { searchPrompts } from './prompt-search.js';

interface Shortcut {
  key: string;
  label: string;
  hint: string;
  run(app: TerminalApp): void | Promise<void>;
}

/** The keys that do more than edit the prompt, apart from those that act on the output. */
export const SHORTCUTS: Shortcut[] = [
  { key: 'ctrl-r', label: 'Ctrl-R', hint: 'Search the prompts of all sessions', run: searchPrompts },
  { key: 'ctrl-g', label: 'Ctrl-G', hint: 'Write the prompt in your editor', run: editPrompt },
  { key: 'ctrl-v', label: 'Ctrl-V', hint: 'Attach the clipboard’s image', run: attachClipboard },
  { key: 'shift-tab', label: 'Shift-Tab', hint: 'Turn plan mode on or off', run: togglePlanMode },
  { key: 'ctrl-l', label: 'Ctrl-L', hint: 'Clear the screen', run: ({ display }) => display.clear() },
  { key: 'ctrl-z', label: 'Ctrl-Z', hint: 'Go to your shell, until you type fg', run: suspend },
];

/** Stops the whole process group, as the terminal itself would, so that a wrapper such as npx stops too. */
function suspend({ lendTerminal }: TerminalApp): Promise<void> {
  return lendTerminal(async () => void process.kill(0, 'SIGTSTP'));
}
