import { Box, Text } from 'ink';
import { escapeControls, oneLine } from '../../views/text.js';
import { expandTabs, splitIntoRows } from '../screen/rows.js';
import { type Editor, firstCharacter } from './editor.js';
import { type InputState, visibleOptions } from './input.js';

const MAX_ROWS_AFTER_CURSOR = 2;
const MAX_LABEL_WIDTH = 60;
const MAX_HINT_WIDTH = 200;

const printable = (text: string) => expandTabs(escapeControls(text));

const bullets = (text: string) => '•'.repeat(text.length);

/** Shows the text that is being typed, or as much of it around the cursor as fits in `maxRows`. */
export function Prompt({ input, columns, maxRows }: { input: InputState; columns: number; maxRows: number }) {
  const { before, after } = input.editor;
  const editor = input.form?.isSecret ? { before: bullets(before), after: bullets(after) } : input.editor;
  const { head, cursor, tail } = fitAroundCursor(editor, columns, maxRows);

  return (
    <Box>
      <Box minWidth={2}>
        <Text color="cyan">{head.length < before.length ? '…' : '❯'}</Text>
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

  const needsOption = input.form?.options && !input.form.takesText;
  if (needsOption && shown.length === 0) return <Text dimColor>{'  '}Nothing fits.</Text>;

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
