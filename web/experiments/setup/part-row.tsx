import { type KeyboardEvent, useState } from 'react';
import { counted } from '../../../src/events/texts.js';
import { formatCount } from '../../../src/frontends/views/layout.js';
import { oneLine } from '../../../src/frontends/views/text.js';
import { SourceBadge, sourceTint } from '../../components/source.js';
import { keptBy, replacementIn, withLines } from './edits.js';
import { PartContents, type PartProps } from './part-lines.js';
import { Tick } from './tick.js';

const MAX_LABEL_WIDTH = 80;
const PREVIEW_LENGTH = 200;

interface RowProps extends PartProps {
  /** Whether this is a result whose call is left out. */
  isCarriedOff: boolean;
  /** Tab stops only at the row that last had the focus. */
  isActive: boolean;
  onFocus(): void;
}

/** One part with its checkbox, which opens to its lines. */
export function PartRow({ isCarriedOff, isActive, onFocus, ...props }: RowProps) {
  const { part, edits, filter, onChange } = props;
  const [isToggled, setOpen] = useState<boolean>();
  const [startsOpen] = useState(keptBy(edits) === 'some');
  const isOpen = isToggled ?? (startsOpen || filter !== '');
  const kept = isCarriedOff ? 'none' : keptBy(edits);
  const tabIndex = isActive ? 0 : -1;
  const label = oneLine(part.label, MAX_LABEL_WIDTH);

  function onKeyDown({ key }: KeyboardEvent): void {
    if (key === 'ArrowRight' || key === 'ArrowLeft') setOpen(key === 'ArrowRight');
  }

  return (
    <li className={`part tinted ${kept}`} style={sourceTint(part.source)} onFocus={onFocus}>
      <div className="part-head">
        <Tick
          kept={kept}
          aria-label={label}
          disabled={isCarriedOff}
          tabIndex={tabIndex}
          onKeyDown={onKeyDown}
          onChange={(isKept) => onChange(isKept ? [] : [{ part: part.id }])}
        />
        <button type="button" aria-expanded={isOpen} tabIndex={tabIndex} onClick={() => setOpen(!isOpen)}>
          <b>{label}</b>
          <span className="preview">{oneLine(part.text.slice(0, PREVIEW_LENGTH).toWellFormed())}</span>
          <SourceBadge source={part.source} />
          <small>{isCarriedOff ? 'Goes with its call' : describeState(props)}</small>
        </button>
      </div>
      {!isCarriedOff && <Passages {...props} />}
      {isOpen && !isCarriedOff && <PartContents {...props} tabIndex={tabIndex} />}
    </li>
  );
}

function describeState({ part, edits }: PartProps): string {
  if (edits.length === 0) return `~${formatCount(part.tokens)} tokens`;
  if (replacementIn(edits) !== undefined) return 'Replaced';
  if (keptBy(edits) === 'none') return 'Left out';

  const changed = edits.reduce((sum, { lines: [first, last] = [1, 1] }) => sum + last - first + 1, 0);
  return `${counted(changed, 'line')} out`;
}

/** What another program has put into the part, such as an instruction file. */
function Passages({ part, edits, onChange }: PartProps) {
  if (replacementIn(edits) !== undefined) return null;
  return part.passages?.map(({ label, file, lines }) => (
    // biome-ignore lint/a11y/noLabelWithoutControl: `Tick` is the control.
    <label key={lines[0]} className="passage" title={file}>
      <Tick
        kept={keptBy(edits, lines)}
        tabIndex={-1}
        onChange={(isKept) => onChange(withLines(part, edits, lines, isKept))}
      />
      {oneLine(label, MAX_LABEL_WIDTH)}
      <small>{counted(lines[1] - lines[0] + 1, 'line')}</small>
    </label>
  ));
}
