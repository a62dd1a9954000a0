import * as z from 'zod';
import { defineTool } from '../../seams/define-tool.js';
import { replaceFile } from './change-file.js';
import { previewReplacement } from './preview.js';

/** Creates or replaces a file. */
export const write = defineTool({
  name: 'write',
  description: 'Create a file, with its folders, or replace all of one. To change part of a file, use edit.',
  access: 'write',
  input: z.strictObject({ path: z.string().min(1), content: z.string() }),
  preview: ({ path, content }, world) => previewReplacement(world, path, content),
  async run({ path, content }, context) {
    const bytes = Buffer.from(content);
    const seen = await replaceFile(context, path, bytes);
    return { text: `Wrote ${bytes.length} bytes to ${path}.`, seen };
  },
});
