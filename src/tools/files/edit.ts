import * as z from 'zod';
import { messageOf } from '../../events/errors.js';
import { defineTool } from '../../seams/define-tool.js';
import { editFile } from './change-file.js';
import { previewEdit } from './preview.js';
import { type Replaced, type Replacement, replaceText } from './replace-text.js';

const NAMES = { oldText: 'old_text', newText: 'new_text', replaceAll: 'replace_all' };

const editInput = z.strictObject({
  path: z.string().min(1),
  old_text: z.string().optional(),
  new_text: z.string().optional(),
  replace_all: z.boolean().optional(),
  edits: z
    .array(z.strictObject({ old_text: z.string(), new_text: z.string(), replace_all: z.boolean().optional() }))
    .optional()
    .describe('Several changes, made in order, all or none'),
});
type EditInput = z.output<typeof editInput>;

/** Replaces literal text in a file, in one place or several. */
export const edit = defineTool({
  name: 'edit',
  description:
    'Replace literal text in a file. old_text must match exactly, whitespace included, and only once: add nearby lines to make it unique.',
  access: 'write',
  input: editInput.superRefine(checkChanges),
  preview: (input, world) => previewEdit(world, input.path, (text) => replaceEach(text, replacementsIn(input))),
  async run(input, context) {
    const { path } = input;
    const { edited, seen } = await editFile(context, path, (text) => replaceEach(text, replacementsIn(input)));

    const { lines, isLookalike } = edited;
    const where = lines.length === 1 ? `at line ${lines[0]}` : `in ${lines.length} places`;
    const note = isLookalike
      ? ' The file differed from old_text in spaces, quotes or the like, and keeps its own.'
      : '';
    return { text: `Edited ${path} ${where}.${note}`, seen };
  },
});

function checkChanges({ old_text, new_text, edits = [] }: EditInput, context: z.RefinementCtx): void {
  const complain = (message: string, ...path: PropertyKey[]) => context.addIssue({ code: 'custom', message, path });

  // Some models fill in every argument, so two empty texts beside `edits` mean nothing.
  const hasOwnChange = Boolean(old_text || new_text) || edits.length === 0;
  if (hasOwnChange && !old_text) complain('give the text to replace, or give edits', 'old_text');
  if (hasOwnChange && new_text === undefined) complain('give the new text, which may be empty', 'new_text');
  for (const [index, change] of edits.entries()) {
    if (!change.old_text) complain('give the text to replace', 'edits', index, 'old_text');
  }
}

function replacementsIn({ old_text, new_text = '', replace_all = false, edits = [] }: EditInput): Replacement[] {
  const changes = old_text ? [{ old_text, new_text, replace_all }, ...edits] : edits;
  return changes.map((change) => ({
    oldText: change.old_text,
    newText: change.new_text,
    replaceAll: change.replace_all ?? replace_all,
  }));
}

/** Each change is made to the text that the one before it has left. */
async function replaceEach(source: string, replacements: Replacement[]): Promise<Replaced> {
  let all: Replaced = { text: source, lines: [], isLookalike: false };
  for (const [index, replacement] of replacements.entries()) {
    const { text, lines, isLookalike } = await replaceText(all.text, replacement, NAMES).catch((error) => {
      if (replacements.length === 1) throw error;
      throw new Error(`Change ${index + 1} of ${replacements.length} failed, so none was made: ${messageOf(error)}`);
    });
    all = { text, lines: all.lines.concat(lines), isLookalike: all.isLookalike || isLookalike };
  }
  return all;
}
