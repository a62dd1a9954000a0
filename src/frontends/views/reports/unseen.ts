import type { UnseenFile } from '../../../projections/questions/unseen.js';
import { type Line, styled } from '../layout.js';
import { oneLine } from '../text.js';

export const UNSEEN_HEADING = 'These files hold the text today';

/** Lays out the files that hold a text which the model did not see. */
export function unseenFileLines(files: UnseenFile[]): Line[] {
  const rows = files.flatMap((file): Line[] => [
    styled('cyan', `  ${oneLine(file.path)}:${file.line}`),
    `    ${oneLine(describeUnseen(file))}`,
  ]);
  return [styled('bold', UNSEEN_HEADING), ...rows];
}

/** Says why the model did not get a text from a file. */
export function describeUnseen(file: UnseenFile): string {
  if (file.isNewer) return `${describeReason(file)} The file has been written since the last request.`;
  return describeReason(file);
}

function describeReason({ reason, seq, detail, isNewer }: UnseenFile): string {
  switch (reason) {
    case 'never-read':
      return 'Never read: no call named this file.';
    case 'other-part':
      return `A call named this file at event ${seq}, but no output held ${isNewer ? 'this text' : 'this part of it'}.`;
    case 'instructions':
      return `Instructions that the log lacks. ${detail}`;
  }
}
