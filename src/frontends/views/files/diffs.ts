import type { ChangedFile } from '../../../projections/questions/changed-file.js';
import { splitDiff } from '../calls/call-diff.js';
import { type Line, type Style, styled } from '../layout.js';
import { showPath } from './file-changes.js';

/** One file's net change, as a view gets it. */
export interface FileDiff extends ChangedFile {
  /** How many lines were cut from the end of the diff. */
  cutLines?: number;
}

/** The style of a diff's line, by its first character. */
const DIFF_STYLES: Record<string, Style> = { '+': 'green', '-': 'red', '@': 'cyan', '\\': 'dim' };

/** A rename is shown once, under the new name. */
export function withoutOldNames<File extends FileDiff>(files: File[]): File[] {
  const oldNames = new Set(files.map(({ renamedFrom }) => renamedFrom));
  return files.filter(({ path }) => !oldNames.has(path));
}

/** Says what happened to a file, such as "modified, 644 → 755". */
export function describeChange(file: FileDiff): string {
  const facts = [file.renamedFrom === undefined ? file.status : `renamed from ${showPath(file.renamedFrom)}`];
  if (file.mode) facts.push(`${file.mode.before} → ${file.mode.after}`);
  if (file.binary) facts.push('binary');
  if (file.mixed) facts.push('with part of an edit from outside');
  return facts.join(', ');
}

/** Names the last call that changed a file, for someone who is looking at `session`. */
export function describeAuthor(file: FileDiff, session: string): string {
  const tool = file.overlapped ? `${file.tool} or work beside it` : file.tool;
  const event = file.session === session ? `event ${file.seq}` : `event ${file.seq} of ${file.session}`;
  return `${tool}, ${event}`;
}

/** The lines of a file's diff. A rename has none. */
export function diffRows({ diff, renamedFrom }: FileDiff): string[] {
  return diff && renamedFrom === undefined ? splitDiff(diff) : [];
}

/** The line above a file's diff in a terminal. */
export function fileHeading(file: FileDiff, session: string): Line {
  const title = `── ${showPath(file.path)}, ${describeChange(file)}`;
  return [styled('bold', title), styled('dim', ` · ${describeAuthor(file, session)}`)];
}

/** A file's diff in a terminal's colours. */
export function colouredDiff(file: FileDiff): Line[] {
  return diffRows(file).map((text) => ({ text, style: DIFF_STYLES[text.charAt(0)] }));
}
