import { useRef, useState } from 'react';
import type { RequestPart } from '../../../src/codecs/request-parts.js';
import type { Edit } from '../../../src/events/vocabulary.js';
import { formatCount } from '../../../src/frontends/views/layout.js';
import { escapeControls } from '../../../src/frontends/views/text.js';
import { MoreButton } from '../../components/controls.js';
import { editableText, keptBy, replacementIn, withLines } from './edits.js';
import { Tick } from './tick.js';

const LINES_AT_ONCE = 300;
const MAX_LINE_LENGTH = 2000;

export interface PartProps {
  part: RequestPart;
  /** The edits of this part alone. */
  edits: Edit[];
  /** What the user is looking for, in lower case. */
  filter: string;
  onChange(edits: Edit[]): void;
}

/** The inside of a part: its lines to tick off, or the text that replaces it. */
export function PartContents(props: PartProps & { tabIndex: number }) {
  const { part, edits, onChange, tabIndex } = props;
  const replacement = replacementIn(edits);
  const replace = (text: string) => onChange([{ part: part.id, text }]);
  const toggle = () => (replacement === undefined ? replace(editableText(part, edits)) : onChange([]));

  return (
    <div className="part-contents">
      <button type="button" className="more" tabIndex={tabIndex} onClick={toggle}>
        {replacement === undefined ? 'Replace the text' : 'Put the original back'}
      </button>
      {replacement === undefined ? (
        <Lines {...props} />
      ) : (
        <textarea
          aria-label={`New text of ${part.label}`}
          spellCheck={false}
          value={replacement}
          onChange={({ target }) => replace(target.value)}
        />
      )}
    </div>
  );
}

function Lines({ part, edits, filter, onChange }: PartProps) {
  const [limit, setLimit] = useState(LINES_AT_ONCE);
  const lastTicked = useRef<number>(undefined);

  const all = part.text
    .replace(/\n$/, '')
    .split('\n')
    .map((text, index) => ({ text, number: index + 1 }));
  const found = all.filter(({ text }) => text.toLowerCase().includes(filter));
  const lines = found.length > 0 ? found : all;

  /** A stretch must not take in lines that the filter hides. */
  function tick(number: number, isKept: boolean, withShift: boolean): void {
    const from = withShift && lines.length === all.length ? (lastTicked.current ?? number) : number;
    lastTicked.current = number;
    onChange(withLines(part, edits, [Math.min(from, number), Math.max(from, number)], isKept));
  }

  return (
    <>
      {lines.slice(0, limit).map(({ text, number }) => {
        const kept = keptBy(edits, [number, number]);
        const replacement = edits.find((edit) => edit.lines?.[0] === number)?.text;
        return (
          // biome-ignore lint/a11y/noLabelWithoutControl: `Tick` is the control.
          <label key={number} className={`part-line ${kept}`}>
            <Tick kept={kept} tabIndex={-1} onChange={(isKept, withShift) => tick(number, isKept, withShift)} />
            <small>{number}</small>
            <code>{shownLine(text)}</code>
            {replacement !== undefined && <ins>{escapeControls(replacement)}</ins>}
          </label>
        );
      })}
      {lines.length > limit && (
        <MoreButton onClick={() => setLimit(limit * 2)}>
          Show more of the {formatCount(lines.length - limit)} later lines
        </MoreButton>
      )}
    </>
  );
}

function shownLine(text: string): string {
  const line = text.length > MAX_LINE_LENGTH ? `${text.slice(0, MAX_LINE_LENGTH).toWellFormed()}…` : text;
  return escapeControls(line.replace(/\r$/, ''));
}
