import { useEffect, useRef } from 'react';
import { useSearchParams } from 'wouter';
import { searchPattern, withoutColours } from '../../src/events/text-search.js';
import { escapeControls } from '../../src/frontends/views/text.js';
import { PlainText } from '../components/text.js';

/** A mark goes into an address, so of a long match only the start is marked. */
const MAX_MARK_LENGTH = 300;
const MAX_MARKS = 500;

/** Makes the address of an event's page, with these texts marked in it. */
export function markedEventHref(session: string, seq: number, marks: string[]): string {
  const params = new URLSearchParams(marks.map((mark) => ['mark', [...mark].slice(0, MAX_MARK_LENGTH).join('')]));
  return `/s/${session}/event/${seq}?${params}`;
}

/** Shows a logged text. If it holds what the address marks, it is unfolded and scrolled to the first mark. */
export function MarkedText({ text, lines }: { text: string; lines: number }) {
  const [params] = useSearchParams();
  const pattern = patternOf(params.getAll('mark'));
  const pieces = pattern ? splitAtMatches(withoutColours(text).normalize(), pattern) : [];
  if (pieces.length < 2) return <PlainText text={text} lines={lines} />;
  return <Marked key={pattern} pieces={pieces} />;
}

/** The longest mark comes first, so that it wins over one that it starts with. */
function patternOf(marks: string[]): string {
  const longestFirst = marks.toSorted((a, b) => b.length - a.length);
  return longestFirst.map(searchPattern).filter(Boolean).join('|');
}

/** Every second piece is a match. */
function splitAtMatches(text: string, pattern: string): string[] {
  const pieces = text.split(new RegExp(`(${pattern})`, 'iu'));
  return [...pieces.slice(0, 2 * MAX_MARKS), pieces.slice(2 * MAX_MARKS).join('')].slice(0, pieces.length);
}

function Marked({ pieces }: { pieces: string[] }) {
  const ref = useRef<HTMLPreElement>(null);
  useEffect(() => {
    ref.current?.closest('.scroll')?.querySelector('mark')?.scrollIntoView({ block: 'center' });
  }, []);

  return (
    <pre ref={ref}>
      {pieces.map((piece, index) =>
        // biome-ignore lint/suspicious/noArrayIndexKey: a match may repeat, and it never moves.
        index % 2 === 1 ? <mark key={index}>{escapeControls(piece)}</mark> : escapeControls(piece),
      )}
    </pre>
  );
}
