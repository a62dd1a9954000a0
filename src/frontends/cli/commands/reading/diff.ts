import type { Change } from '../../../../archive/difference.js';
import type { RequestNumber } from '../../../../archive/request-number.js';
import { type Line, styled } from '../../../views/layout.js';
import { oneLine } from '../../../views/text.js';
import { JSON_FLAG, type JsonFlag, parseRequestNumber, REQUEST_NUMBER, SESSION } from '../../arguments.js';
import type { CommandDefinition } from '../../command.js';
import { printJson, show } from '../../output/terminal.js';
import { withArchive } from '../../with-archive.js';

/** The style of a diff's line, by its first character. */
const DIFF_STYLES: Record<string, 'green' | 'red' | 'dim'> = { '+': 'green', '-': 'red', '@': 'dim' };

export const diffCommand: CommandDefinition = {
  name: 'diff',
  description: 'show what changed between two requests',
  declare: (command) =>
    command
      .argument('<session>', SESSION)
      .argument('<n>', REQUEST_NUMBER, parseRequestNumber)
      .argument('<m>', REQUEST_NUMBER, parseRequestNumber)
      .option(...JSON_FLAG),
  action: showDiff,
};

function showDiff(session: string, from: RequestNumber, to: RequestNumber, { json }: JsonFlag): Promise<number> {
  return withArchive(async (archive) => {
    const { identical, changes } = await archive.diff(session, from, to);
    if (json) printJson({ identical, changes });
    else if (identical) show([`Requests ${from} and ${to} have the same bytes.`]);
    else {
      const details = changes.flatMap((change) => [...changeLines(change), '']);
      show([...details, `From request ${from} to ${to}: ${tally(changes)}.`]);
    }
    return 0;
  });
}

/** Shows one changed part of a request: a heading, and then its diff. */
export function changeLines({ kind, label, source, seq, diff }: Omit<Change, 'seq'> & { seq?: number }): Line[] {
  const heading = [
    styled('cyan', `── ${oneLine(label)}, ${kind}`),
    styled('dim', ` · ${oneLine(source)}${seq ? `, event ${seq}` : ''}`),
  ];
  return [heading, ...diff.split('\n').map((text) => ({ text, style: DIFF_STYLES[text.charAt(0)] }))];
}

function tally(changes: Change[]): string {
  const kinds = ['added', 'changed', 'removed'];
  return kinds.map((kind) => `${changes.filter((change) => change.kind === kind).length} ${kind}`).join(', ');
}
