import { counted } from '../../../events/texts.js';
import type { ChangedFile } from '../../../projections/questions/changed-file.js';
import { formatCount } from '../layout.js';

/** What an undo never takes back. */
export const NOT_UNDONE =
  'Not undone: commits and all else in .git, ignored files, and anything outside the workspace.';

/** Sums changes up in a line, such as "3 files changed, +40 −12". A rename changes two paths, and no line. */
export function describeTotal(files: ChangedFile[], skipped: unknown[]): string {
  const oldNames = new Set(files.map(({ renamedFrom }) => renamedFrom));
  const edited = files.filter(({ path, renamedFrom }) => renamedFrom === undefined && !oldNames.has(path));
  const added = edited.reduce((sum, file) => sum + file.added, 0);
  const removed = edited.reduce((sum, file) => sum + file.removed, 0);
  const total = `${counted(files.length, 'file')} changed, +${formatCount(added)} −${formatCount(removed)}`;
  return skipped.length > 0 ? `${total}, and ${skipped.length} more that could not be kept` : total;
}

/** Puts a path in quotes if it could be taken for several lines, or has spaces that could not be seen. */
export const showPath = (path: string): string => (/[\n\t"]|^ | $/.test(path) ? JSON.stringify(path) : path);
