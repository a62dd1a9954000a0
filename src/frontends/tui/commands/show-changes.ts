import { posix } from 'node:path';
import { counted } from '../../../events/texts.js';
import type { SessionChanges } from '../../open-sessions/session-changes.js';
import { colouredDiff, type FileDiff, fileHeading, withoutOldNames } from '../../views/files/diffs.js';
import { describeTotal, showPath } from '../../views/files/file-changes.js';
import { describeProblem } from '../../views/files/going-back.js';
import { type Line, styled } from '../../views/layout.js';
import { unquotePath } from '../input/typed-path.js';
import { indent } from '../output/transcript.js';
import type { Display } from '../screen/display.js';

/** How many lines of a diff are shown, unless it is the only one. */
const MAX_LINES = 100;

/** Prints the diff of a session's changes: of all files, or of the file or folder that the user has typed. */
export async function showChanges(changes: SessionChanges, display: Display, session: string, typed: string) {
  const normalized = posix.normalize(unquotePath(typed)).replace(/\/$/, '');
  const path = normalized === '.' ? undefined : normalized;
  const { files, skipped, warnings } = await changes.read(session, { path });

  const shown = withoutOldNames(files);
  const maxLines = shown.length === 1 ? Infinity : MAX_LINES;
  const diffs = shown.flatMap((file) => [fileHeading(file, session), ...indent(foldedDiff(file, maxLines)), '']);
  const gaps = [...skipped.map((file) => `Not shown: ${describeProblem(file)}.`), ...warnings];

  const nothing = path ? `This session has not changed ${showPath(path)}.` : 'This session has changed no file.';
  const total = files.length + skipped.length === 0 ? nothing : describeTotal(files, skipped);
  display.print([...diffs, ...gaps.map((gap) => styled('yellow', `! ${gap}`)), `  ${total}`]);
}

function foldedDiff(file: FileDiff, maxLines: number): Line[] {
  const lines = colouredDiff(file);
  const hidden = Math.max(0, lines.length - maxLines) + (file.cutLines ?? 0);
  if (hidden === 0) return lines;

  const command = file.cutLines ? '"verbatim changes"' : `/changes ${showPath(file.path)}`;
  return [...lines.slice(0, maxLines), styled('dim', `… ${counted(hidden, 'more line')}; ${command} shows all`)];
}
