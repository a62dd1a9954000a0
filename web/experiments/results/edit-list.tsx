import { diffArrays } from 'diff';
import { useState } from 'react';
import { Link } from 'wouter';
import { editsByPart, REASONING } from '../../../src/codecs/edit-text.js';
import type { RequestPart } from '../../../src/codecs/request-parts.js';
import type { Edit } from '../../../src/events/vocabulary.js';
import { describeCause } from '../../../src/frontends/views/reports/bisect.js';
import { MoreButton } from '../../components/controls.js';
import { SourceBadge, SourceSection } from '../../components/source.js';
import { Diff, Folded } from '../../components/text.js';

const FIRST_SHOWN = 3;
const FOLDED_LINES = 6;
const MAX_COMPARED_LINES = 200;

/** Shows how the probes of a `whatif` differ from the original request. */
export function EditList({ edits, parts, href }: { edits: Edit[]; parts?: RequestPart[]; href: string }) {
  const [showsAll, setShowsAll] = useState(false);
  const byPart = editsByPart(edits);
  const changed = parts?.filter(({ id }) => byPart.has(id)) ?? [];
  const shown = showsAll ? changed : changed.slice(0, FIRST_SHOWN);

  return (
    <section className="edit-list" aria-label="Changes">
      {edits.length === 0 && <p className="quiet">No part of the request is changed.</p>}
      {shown.map((part) => (
        <EditedPart key={part.id} part={part} edits={byPart.get(part.id) ?? []} href={href} />
      ))}
      {shown.length < changed.length && (
        <MoreButton onClick={() => setShowsAll(true)}>Show all {changed.length} changed parts</MoreButton>
      )}
      {byPart.has(REASONING) && <p className="quiet">The model’s earlier reasoning is left out.</p>}
    </section>
  );
}

function EditedPart({ part, edits, href }: { part: RequestPart; edits: Edit[]; href: string }) {
  const stretches = edits.flatMap(({ lines }) => (lines ? [lines] : []));
  const place = describeCause({ label: part.label, lines: stretches.length > 0 ? stretches : null });
  const isRemoval = edits.every(({ text }) => text === undefined);

  return (
    <SourceSection source={part.source}>
      <Link href={`${href}/event/${part.seq}`}>
        <b>
          {isRemoval ? 'Without' : 'With a new text for'} {place}
        </b>
        <SourceBadge source={part.source} />
        <small>event {part.seq}</small>
      </Link>
      <Folded text={edits.flatMap((edit) => diffLines(part, edit)).join('\n')} lines={FOLDED_LINES}>
        {(text) => <Diff text={text} />}
      </Folded>
    </SourceSection>
  );
}

/** The lines that both texts have are left out, so that a small change in a long text shows. */
function diffLines(part: RequestPart, { lines: [first, last] = [1, Infinity], text }: Edit): string[] {
  const before = part.text.split('\n').slice(first - 1, last);
  const after = text?.split('\n') ?? [];
  const wholesale = [
    { removed: true, added: false, value: before },
    { removed: false, added: true, value: after },
  ];
  const changes = diffArrays(before, after, { maxEditLength: MAX_COMPARED_LINES }) ?? wholesale;
  return changes
    .filter(({ added, removed }) => added || removed)
    .flatMap(({ added, value }) => value.map((line) => `${added ? '+' : '-'}${line}`));
}
