import { Box, Text } from 'ink';
import { shellCommandIn } from '../../views/prompt/shell-line.js';
import { escapeControls, oneLine } from '../../views/text.js';
import { expandTabs, splitIntoRows } from '../screen/rows.js';
import { mentionAtCursor } from './completions.js';
import { type Editor, editorText, firstCharacter } from './editor.js';
import { type InputState, visibleOptions } from './input.js';

const MAX_ROWS_AFTER_CURSOR = 2;
const MAX_LABEL_WIDTH = 60;
const MAX_HINT_WIDTH = 200;

const printable = (text: string) => expandTabs(escapeControls(text));

const bullets = (text: string) => '•'.repeat(text.length);

/** Shows the text that is being typed, or as much of it around the cursor as fits in `maxRows`. */
export function Prompt({ input, columns, maxRows }: { input: InputState; columns: number; maxRows: number }) {
  const show = input.form?.isSecret ? bullets : (text: string) => input.attachments.withLabels(text);
  const editor = { before: show(input.editor.before), after: show(input.editor.after) };
  const { head, cursor, tail } = fitAroundCursor(editor, columns, maxRows);

  return (
    <Box>
      <Box minWidth={2}>
        <Text color="cyan">{head.length < editor.before.length ? '…' : '❯'}</Text>
      </Box>
      <Text>
        {printable(head.toWellFormed())}
        <Text inverse>{printable(cursor) || ' '}</Text>
        {printable(tail.toWellFormed())}
      </Text>
    </Box>
  );
}

/** How many rows a text takes is known only once it is wrapped, so each side is cut a share at a time until it fits. */
function fitAroundCursor({ before, after }: Editor, columns: number, maxRows: number) {
  const countRows = (text: string) => splitIntoRows(escapeControls(text), columns).length;
  const cursor = firstCharacter(after).replace('\n', '');

  let tail = after.slice(cursor.length, cursor.length + columns * MAX_ROWS_AFTER_CURSOR);
  while (countRows(tail) > MAX_ROWS_AFTER_CURSOR) tail = tail.slice(0, tail.length * 0.8);

  let head = before.slice(-maxRows * columns);
  while (head && countRows(`${head} ${tail}`) > maxRows) head = head.slice(Math.ceil(head.length * 0.1));

  return { head, cursor, tail };
}

/** Shows a form's options or the completions, scrolled so that the selected one is in view. */
export function OptionList({ input, maxRows }: { input: InputState; maxRows: number }) {
  const options = visibleOptions(input);
  const selected = input.selected ?? 0;
  const first = Math.max(0, selected - maxRows + 1);
  const shown = options
    .slice(first, first + maxRows)
    .map((option) => ({ ...option, label: oneLine(option.label ?? option.value, MAX_LABEL_WIDTH) }));

  if (shown.length === 0) return <Hint text={hintFor(input)} />;

  const labelWidth = Math.max(...shown.map(({ label }) => label.length));
  const position = options.length > maxRows ? `(${selected + 1} of ${options.length}) ` : '';

  return shown.map(({ value, label, hint = '' }, row) => {
    const isSelected = first + row === selected;
    return (
      <Text key={value} wrap="truncate" color={isSelected ? 'cyan' : undefined}>
        {isSelected ? '› ' : '  '}
        {label.padEnd(labelWidth)}{' '}
        <Text dimColor>
          {' '}
          {isSelected && position}
          {oneLine(hint, MAX_HINT_WIDTH)}
        </Text>
      </Text>
    );
  });
}

function Hint({ text }: { text: string | undefined }) {
  if (!text) return null;
  return (
    <Text dimColor wrap="truncate">
      {'  '}
      {oneLine(text, MAX_HINT_WIDTH)}
    </Text>
  );
}

/** What stands in place of a list that has no options. */
function hintFor({ form, editor, commands, paths }: InputState): string | undefined {
  if (form) return form.options && !form.takesText ? 'Nothing fits.' : undefined;

  const text = editorText(editor);
  if (text === '?') return 'Ctrl-R searches · Ctrl-G edits · Ctrl-J breaks a line · /help has all keys';
  if (text === '!' || shellCommandIn(text)) return 'Enter runs this in the shell. The agent sees the output.';
  if (!paths && mentionAtCursor(editor) !== undefined) return 'Listing the files…';

  const command = commands.find(({ value }) => text === `${value} `);
  return command && `${command.label} · ${command.hint}`;
}
