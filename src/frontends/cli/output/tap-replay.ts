import { commonEnds } from '../../../events/common-ends.js';
import { counted } from '../../../events/texts.js';
import type { Difference } from '../../../foreign/tap/replay/differences.js';
import type { TapReplay } from '../../../foreign/tap/replay/player.js';
import { type Line, styled } from '../../views/layout.js';
import { oneLine } from '../../views/text.js';

const MAX_REQUESTS = 5;
const MAX_CHANGES = 5;
const MAX_LINES = 4;
const LINE_WIDTH = 160;
/** How much of a long line is shown before the place where it differs. */
const LEAD = 40;

const NO_REQUEST = 'The tap saw no request. If a config file sets the base URL, the program has asked a real server.';

/** Shows where a program's requests differ from its recording. The verdict comes last. */
export function tapReplayLines(replay: TapReplay): Line[] {
  const { answered, differences, unknown, missing } = replay;
  const lines = upTo(MAX_REQUESTS, differences, 'request', ({ session, request, changes }) => [
    styled('bold', `Request ${request} of session ${session}`),
    ...upTo(MAX_CHANGES, changes, 'place', changeLines),
  ]);

  if (unknown > 0) lines.push(`The recording has nothing like ${counted(unknown, 'request')} of the program's.`);
  for (const { session, request } of missing) {
    lines.push(`The program did not make request ${request} of session ${session}.`);
  }
  if (answered + differences.length + unknown === 0) lines.push(NO_REQUEST);
  return [...lines, verdict(replay)];
}

function verdict({ ok, answered, differences: [first] }: TapReplay): Line {
  const tally = `The recording answered ${counted(answered, 'request')}`;
  if (ok) return [styled('green', 'OK'), `: ${tally}, with no difference.`];

  const place = first ? ` first at request ${first.request} of session ${first.session}` : '';
  return [styled('red', 'DIFFERS'), `${place}. ${tally}.`];
}

function changeLines({ path, recorded, sent }: Difference): Line[] {
  const { prefix } = commonEnds(recorded[0] ?? '', sent[0] ?? '');
  const shorten = (text: string, index: number) =>
    oneLine(index === 0 && prefix > LEAD ? `…${text.slice(prefix - LEAD)}` : text, LINE_WIDTH);

  return [
    styled('cyan', `── ${oneLine(path, LINE_WIDTH)}`),
    ...upTo(MAX_LINES, recorded, 'line', (text, index) => [styled('red', `-${shorten(text, index)}`)]),
    ...upTo(MAX_LINES, sent, 'line', (text, index) => [styled('green', `+${shorten(text, index)}`)]),
  ];
}

/** Lays out the first items, and counts the rest. */
function upTo<Item>(limit: number, items: Item[], noun: string, layOut: (item: Item, index: number) => Line[]): Line[] {
  const lines = items.slice(0, limit).flatMap(layOut);
  const rest = items.length - limit;
  return rest > 0 ? [...lines, styled('dim', `… and ${counted(rest, `more ${noun}`)}`)] : lines;
}
