import { diffLines } from 'diff';
import type { Call } from '../../../events/content.js';
import { isObject, parseObject } from '../../../events/json.js';

/** Past this many edits, a text counts as replaced whole. */
const MAX_EDITS = 1000;

const EDITING_TOOLS = ['edit', 'write', 'str_replace_editor'];
const OLD_TEXT_ARGUMENTS = ['old_text', 'old_str'];
const NEW_TEXT_ARGUMENTS = ['new_text', 'new_str', 'content', 'file_text', 'insert_text'];

/** The line between the changes of one call. */
const SEPARATOR = ' ⋮';

/** One text that a call replaces with another. */
export interface TextChange {
  before: string;
  after: string;
}

/** Whether a call is one of those that write a single file. */
export function editsFile({ name, arguments: input }: Call): boolean {
  return EDITING_TOOLS.includes(name) && parseObject(input)?.command !== 'view';
}

/** Lists what a call replaces in a file, in order. */
export function callChanges(call: Call): TextChange[] {
  if (!EDITING_TOOLS.includes(call.name)) return [];

  const input = parseObject(call.arguments) ?? {};
  const edits = Array.isArray(input.edits) ? input.edits.filter(isObject) : [];
  return [input, ...edits]
    .map((edit) => ({ before: textArgument(edit, OLD_TEXT_ARGUMENTS), after: textArgument(edit, NEW_TEXT_ARGUMENTS) }))
    .filter(({ before, after }) => before || after);
}

/** Shows what a call's arguments alone say of its change, as lines that begin with `+`, `-` or a space. Other calls have no diff. */
export function callDiff(call: Call): string[] | undefined {
  const changes = callChanges(call);
  if (changes.length === 0) return undefined;
  return changes.flatMap((change) => [SEPARATOR, ...changeDiff(change)]).slice(1);
}

function changeDiff(change: TextChange): string[] {
  const before = withEndedLines(change.before);
  const after = withEndedLines(change.after);
  const changes = diffLines(before, after, { maxEditLength: MAX_EDITS });
  if (!changes) return [...markLines('-', before), ...markLines('+', after)];

  return changes.flatMap(({ value, added, removed }) => {
    if (added) return markLines('+', value);
    return markLines(removed ? '-' : ' ', value);
  });
}

/** Returns the first of these arguments that is a text. */
function textArgument(input: Record<string, unknown>, names: string[]): string {
  return names.map((name) => input[name]).find((argument) => typeof argument === 'string') ?? '';
}

/** Ends every line with a line feed. */
function withEndedLines(value: string): string {
  const text = value.replaceAll('\r\n', '\n');
  return text === '' || text.endsWith('\n') ? text : `${text}\n`;
}

function markLines(mark: string, text: string): string[] {
  const lines = text.split('\n').slice(0, -1);
  return lines.map((line) => `${mark}${line}`);
}
