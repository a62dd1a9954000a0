import type { Changes } from '../../../changes/changes.js';
import { showPath } from '../../views/files/file-changes.js';
import { report } from './terminal.js';

/** Says which files a command could not cover, each after `label`, and what else it may have missed. */
export function reportGaps(label: string, { skipped = [], warnings = [] }: Partial<Omit<Changes, 'files'>>): void {
  for (const { path, reason } of skipped) report(`${label}: ${showPath(path)} ${reason}.`);
  for (const warning of warnings) report(`Warning: ${warning}`);
}
