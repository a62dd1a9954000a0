import * as z from 'zod';
import { overrideWorld } from '../../permissions/guarded-world.js';
import { defineTool } from '../../seams/define-tool.js';
import type { Tool } from '../../seams/tools.js';
import type { Execution } from '../../seams/world.js';
import { FILE_NAMES, resultsAsLines, ripgrep, type Search, type SearchContext } from './ripgrep.js';

const NO_FILES = 'No files match.';
const MAX_LISTED_FILES = 500_000;

const FILE_LISTING: Search = {
  options: ['--files'],
  showsContent: false,
  ...FILE_NAMES,
  noResults: NO_FILES,
};

/** Lists the files that match a pattern. */
export const glob: Tool = {
  ...defineTool({
    name: 'glob',
    description:
      'List files by a pattern such as src/**/*.ts. A pattern with no slash matches at any depth. Skips what git ignores.',
    parallel: true,
    access: 'read',
    input: z.strictObject({ pattern: z.string().min(1), path: z.string().optional().describe('Folder to search') }),
    run: ({ pattern, path }, context) => ripgrep(context, { ...FILE_LISTING, path, glob: pattern }),
  }),
  output: resultsAsLines(NO_FILES),
};

/** Returns the files of the workspace that the agent could list, or the first half a million of them. */
export async function listFiles(context: SearchContext): Promise<string[]> {
  const files: string[] = [];
  // The search's own output would be cut at a size that a large workspace passes.
  function collect(file: string): string {
    files.push(file);
    return '';
  }

  // The user asks for this list, so a file that changes meanwhile is not the agent's doing.
  const exec = (execution: Execution) => context.world.exec({ ...execution, isByUser: true });
  const world = overrideWorld(context.world, { exec });
  await ripgrep({ ...context, world }, { ...FILE_LISTING, formatResult: collect, limit: MAX_LISTED_FILES });
  context.signal.throwIfAborted();
  return files;
}
