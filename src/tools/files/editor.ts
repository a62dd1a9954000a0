import * as z from 'zod';
import type { ProposedChange } from '../../events/approval-answer.js';
import { systemCode } from '../../events/errors.js';
import { defineTool } from '../../seams/define-tool.js';
import type { Tool, ToolContext, ToolOutput } from '../../seams/tools.js';
import type { World } from '../../seams/world.js';
import { editFile, replaceFile } from './change-file.js';
import { previewEdit, previewReplacement } from './preview.js';
import { readTextFile } from './read-text-file.js';
import { replaceText } from './replace-text.js';
import { seenAfterReading } from './seen.js';

const BYTE_ORDER_MARK = '\ufeff';
const LINE_WITH_ENDING = /[^\n]*\n|[^\n]+/g;
/** In `view_range`, this stands for the last line. */
const END_OF_FILE = -1;

const editorInput = z.strictObject({
  command: z.enum(['view', 'create', 'str_replace', 'insert']),
  path: z.string().min(1),
  view_range: z.array(z.int()).length(2).optional().describe('First and last line; -1 is the end'),
  file_text: z.string().optional(),
  old_str: z.string().min(1).optional(),
  new_str: z.string().optional(),
  insert_line: z.int().min(0).optional(),
  insert_text: z.string().optional().describe('The same as new_str'),
});
type EditorInput = z.output<typeof editorInput>;

/** The editor that many models were trained with, under its usual names. */
export const editor = (): Tool =>
  defineTool({
    name: 'str_replace_editor',
    description:
      'view a file with line numbers, or a folder; create a file from file_text; str_replace the one exact match of old_str with new_str; or insert new_str after insert_line.',
    access: ({ command }) => (command === 'view' ? 'read' : 'write'),
    input: editorInput,
    preview,
    run(input, context) {
      switch (input.command) {
        case 'view':
          return view(context, input);
        case 'create':
          return create(context, input);
        case 'str_replace':
        case 'insert':
          return edit(context, input);
      }
    },
  });

async function preview(input: EditorInput, world: World): Promise<ProposedChange | undefined> {
  const { command, path } = input;
  if (command === 'view') return undefined;
  if (command === 'create') return previewReplacement(world, path, required(input.file_text, 'file_text'));
  return previewEdit(world, path, changeBy(input));
}

async function view(context: ToolContext, input: EditorInput): Promise<string | ToolOutput> {
  try {
    return await viewFile(context, input);
  } catch (error) {
    // A plugin's world need not give its errors a code, so any path that lists names counts as a folder.
    const names = await context.world.list(input.path).catch(() => []);
    if (names.length > 0) return names.join('\n');
    if (systemCode(error) === 'EISDIR') return '(empty folder)';
    throw error;
  }
}

async function viewFile({ world, lastSeen }: ToolContext, { path, view_range = [] }: EditorInput): Promise<ToolOutput> {
  const [first = 1, last = END_OF_FILE] = view_range;
  const content = await readTextFile(world, path);
  const text = numberLines(content, first, last);

  const realPath = await world.realpath(path);
  const shown = { first, last: last === END_OF_FILE ? Infinity : last };
  return { text, seen: await seenAfterReading(realPath, lastSeen?.(realPath), Buffer.from(content), shown) };
}

function numberLines(text: string, first: number, last: number): string {
  const lines = splitLines(text);
  if (lines.length === 0) return '(empty file)';

  const isBackwards = last !== END_OF_FILE && last < first;
  if (first < 1 || first > lines.length || isBackwards) {
    throw new Error(`view_range must be [first, last] within lines 1 to ${lines.length}, with -1 for the end.`);
  }
  return lines
    .slice(first - 1, last === END_OF_FILE ? undefined : last)
    .map((line, index) => `${first + index}\t${line.replace(/\r?\n$/, '')}`)
    .join('\n');
}

async function create(context: ToolContext, { path, file_text }: EditorInput): Promise<ToolOutput> {
  const seen = await replaceFile(context, path, Buffer.from(required(file_text, 'file_text')));
  return { text: `Wrote ${path}.`, seen };
}

async function edit(context: ToolContext, input: EditorInput): Promise<ToolOutput> {
  const { seen } = await editFile(context, input.path, changeBy(input));
  return { text: `Edited ${input.path}.`, seen };
}

/** What `insert` or `str_replace` makes of a file's text. */
function changeBy(input: EditorInput): (text: string) => Promise<{ text: string }> {
  if (input.command === 'insert') return async (text) => ({ text: insertLines(text, input) });

  const replacement = { oldText: required(input.old_str, 'old_str'), newText: input.new_str ?? '', replaceAll: false };
  return (text) => replaceText(text, replacement, { oldText: 'old_str', newText: 'new_str' });
}

/** New lines get the ending of the line that they follow. */
function insertLines(text: string, { insert_line, insert_text, new_str }: EditorInput): string {
  const position = required(insert_line, 'insert_line');
  const addition = required(insert_text ?? new_str, 'new_str');
  const lines = splitLines(text);
  if (position > lines.length) throw new Error(`The file has only ${lines.length} lines.`);

  const nearestEndedLine = lines.slice(0, position || 1).findLast((line) => line.endsWith('\n'));
  const ending = nearestEndedLine?.endsWith('\r\n') ? '\r\n' : '\n';
  const added = addition.replace(/(\r?\n)?$/, '\n').replace(/\r?\n/g, ending);

  const byteOrderMark = text.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : '';
  const before = lines.slice(0, position).join('');
  const missingEnding = before && !before.endsWith('\n') ? ending : '';
  const after = lines.slice(position).join('');
  return byteOrderMark + before + missingEnding + added + after;
}

/** Each line keeps its ending. A byte order mark is dropped. */
function splitLines(text: string): string[] {
  const content = text.startsWith(BYTE_ORDER_MARK) ? text.slice(1) : text;
  return content.match(LINE_WITH_ENDING) ?? [];
}

function required<T>(value: T | undefined, name: string): T {
  if (value === undefined) throw new Error(`This command needs ${name}.`);
  return value;
}
