import { useMemo, useState } from 'react';
import type { Call } from '../../src/events/content.js';
import { counted } from '../../src/events/texts.js';
import type { CallDiff, DiffRow } from '../../src/frontends/views/calls/call-diff.js';
import type { CallItem } from '../../src/frontends/views/chat/chat.js';
import { callDiff, editsFile } from '../../src/frontends/views/files/edits.js';
import { showPath } from '../../src/frontends/views/files/file-changes.js';
import { highlightCode } from '../../src/frontends/views/highlight.js';
import { escapeControls } from '../../src/frontends/views/text.js';
import { CodeLine } from '../chat/code.js';
import { MoreButton } from '../components/controls.js';
import { Diff } from '../components/text.js';
import { useResource } from '../data/use-resource.js';

const FOLDED_ROWS = 60;
const MAX_FILES = 20;
const SIGNS: Record<DiffRow['kind'], string> = { added: '+ ', removed: '- ', context: '  ', gap: '  ⋮', note: '  ' };

/** Shows the rows of a file's diff in colour, with their line numbers. It is folded if it is long. */
export function NumberedDiff({ path, rows, cutRows = 0 }: { path: string; rows: DiffRow[]; cutRows?: number }) {
  const [isOpen, setOpen] = useState(false);
  const shown = useMemo(() => (isOpen ? rows : rows.slice(0, FOLDED_ROWS)), [rows, isOpen]);
  const code = useMemo(() => highlightCode(shown.map(codeOf).join('\n'), path), [shown, path]);
  const hidden = rows.length - shown.length;

  if (rows.length === 0) return <p className="quiet">No line changes.</p>;
  return (
    <>
      <pre className="diff numbered">
        {shown.map(({ kind, text, oldLine, newLine }, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: rows may repeat, and they never move.
          <span key={index} className={kind} data-old={oldLine} data-new={newLine}>
            {SIGNS[kind]}
            {kind === 'note' ? escapeControls(text) : <CodeLine spans={code[index]} />}
          </span>
        ))}
      </pre>
      {hidden > 0 && <MoreButton onClick={() => setOpen(true)}>Show {counted(hidden, 'more line')}</MoreButton>}
      {cutRows > 0 && <p className="quiet">The diff has {counted(cutRows, 'more line')}, too many to show.</p>}
    </>
  );
}

const codeOf = ({ kind, text }: DiffRow) => (kind === 'gap' || kind === 'note' ? '' : escapeControls(text));

/** Shows what a call's arguments say of an edit, for when the file itself is not known. */
export function IntendedDiff({ call }: { call: Call }) {
  const lines = useMemo(() => callDiff(call), [call]);
  if (!lines) return null;

  // With no old text, this looks like a new file, though it may take the place of one.
  const isOneSided = lines.every((line) => line.startsWith('+'));
  return (
    <>
      {isOneSided && <small>This is only the new text. Whatever it replaces is not shown.</small>}
      <Diff text={lines.join('\n')} />
    </>
  );
}

/** Shows what a call has done to the files. */
export function AppliedDiff({ item: { call, started }, apiPath }: { item: CallItem; apiPath: string }) {
  const { value, error } = useResource<CallDiff[]>(started && `${apiPath}/changes/call/${started.seq}`);
  if (started && !value && !error) return null;
  if (!value?.length) return <IntendedDiff call={call} />;

  const unshown = value.length - MAX_FILES;
  return (
    <>
      {value.slice(0, MAX_FILES).map((diff) => (
        <div key={diff.path}>
          {!editsFile(call) && <small>{escapeControls(`${showPath(diff.path)}, ${diff.status}`)}</small>}
          <NumberedDiff {...diff} />
        </div>
      ))}
      {unshown > 0 && <p className="quiet">The review has {counted(unshown, 'more file')}.</p>}
    </>
  );
}
