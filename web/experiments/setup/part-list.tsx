import { useState } from 'react';
import { editsByPart, removesWhole } from '../../../src/codecs/edit-text.js';
import type { RequestPart } from '../../../src/codecs/request-parts.js';
import { counted } from '../../../src/events/texts.js';
import type { Edit } from '../../../src/events/vocabulary.js';
import { formatCount } from '../../../src/frontends/views/layout.js';
import { MoreButton } from '../../components/controls.js';
import { PartRow } from './part-row.js';
import { moveBetweenTicks } from './tick.js';

/** A group first shows so many parts from its end, and those that are changed. Found parts are open, and take more room. */
const PARTS_AT_ONCE = 100;
const FOUND_AT_ONCE = 20;

const GROUPS: { name: string; kinds: RequestPart['kind'][]; isFolded?: boolean }[] = [
  { name: 'System prompt', kinds: ['section'] },
  { name: 'Conversation', kinds: ['message', 'reply', 'result'] },
  { name: 'Tools', kinds: ['tool'], isFolded: true },
];

interface ListProps {
  parts: RequestPart[];
  edits: Edit[];
  onChange(edits: Edit[]): void;
}

/** All that the model saw, with a checkbox for each part. */
export function PartList({ parts, edits, onChange }: ListProps) {
  const [typed, setTyped] = useState('');
  const filter = typed.trim().toLowerCase();
  const found = parts.filter(({ label, text }) => !filter || `${label}\n${text}`.toLowerCase().includes(filter));

  return (
    <>
      <div className="row">
        <input
          type="search"
          aria-label="Find a text in the request"
          placeholder="Find a text in the request"
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
        />
        <button type="button" disabled={edits.length === 0} onClick={() => onChange([])}>
          Put all back
        </button>
      </div>
      <p className="quiet">
        Untick what the model should not see. Open a part to untick lines, or to replace its text.
        <span className="keys"> Keys: ↑ ↓ move, Space ticks, → opens.</span>
      </p>
      {found.length === 0 && <p className="note">The request does not hold that text.</p>}
      {GROUPS.map(({ kinds, ...group }) => {
        const ofGroup = found.filter(({ kind }) => kinds.includes(kind));
        return <Group key={group.name} {...group} parts={ofGroup} edits={edits} filter={filter} onChange={onChange} />;
      })}
    </>
  );
}

interface GroupProps extends ListProps {
  name: string;
  /** Whether the group starts closed, unless it has edits. */
  isFolded?: boolean;
  filter: string;
}

function Group({ name, isFolded, parts, edits, filter, onChange }: GroupProps) {
  const byPart = editsByPart(edits);
  const [startsOpen] = useState(!isFolded || parts.some(({ id }) => byPart.has(id)));
  const [growth, setGrowth] = useState(1);
  const [focused, setFocused] = useState<string>();
  if (parts.length === 0) return null;

  const limit = growth * (filter ? FOUND_AT_ONCE : PARTS_AT_ONCE);
  const shown = parts.filter(({ id }, index) => index >= parts.length - limit || byPart.has(id) || id === focused);
  const active = shown.find(({ id }) => id === focused) ?? shown[0];
  const tokens = parts.reduce((sum, part) => sum + part.tokens, 0);

  return (
    <details className="part-group" aria-label={name} open={startsOpen || filter !== ''}>
      <summary>
        <b>{name}</b>{' '}
        <small>
          {counted(parts.length, 'part')}, ~{formatCount(tokens)} tokens
        </small>
      </summary>
      {shown.length < parts.length && (
        <MoreButton onClick={() => setGrowth(growth * 2)}>
          Show more of the {formatCount(parts.length - shown.length)} earlier parts
        </MoreButton>
      )}
      <ul onKeyDown={moveBetweenTicks}>
        {shown.map((part) => (
          <PartRow
            key={part.id}
            part={part}
            edits={byPart.get(part.id) ?? []}
            filter={filter}
            isCarriedOff={removesWhole(byPart.get(part.reply ?? '') ?? [])}
            isActive={part === active}
            onFocus={() => setFocused(part.id)}
            onChange={(ofPart) => onChange([...edits.filter((edit) => edit.part !== part.id), ...ofPart])}
          />
        ))}
      </ul>
    </details>
  );
}
