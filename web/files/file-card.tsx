import { useMemo, useState } from 'react';
import { Link } from 'wouter';
import { counted } from '../../src/events/texts.js';
import { numberedRows } from '../../src/frontends/views/calls/call-diff.js';
import { describeAuthor, describeChange, type FileDiff } from '../../src/frontends/views/files/diffs.js';
import { showPath } from '../../src/frontends/views/files/file-changes.js';
import { formatCount } from '../../src/frontends/views/layout.js';
import { escapeControls } from '../../src/frontends/views/text.js';
import { NumberedDiff } from './diff.js';

interface FileProps {
  file: FileDiff;
  /** The session on the page. */
  session: string;
}

/** Shows a changed file on one line, which opens to its diff. */
export function FileCard({ file, session, startsOpen }: FileProps & { startsOpen: boolean }) {
  const [isOpen, setOpen] = useState(startsOpen);
  const hasCounts = !file.binary && file.renamedFrom === undefined;
  return (
    <div className="card">
      <button type="button" className="head" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        <code>{escapeControls(showPath(file.path))}</code>
        <small>{escapeControls(describeChange(file))}</small>
        {hasCounts && (
          <small className="counts">
            <span className="added">+{formatCount(file.added)}</span>{' '}
            <span className="removed">−{formatCount(file.removed)}</span>
          </small>
        )}
      </button>
      {isOpen && <FileDetails file={file} session={session} />}
    </div>
  );
}

function FileDetails({ file, session }: FileProps) {
  const diff = file.renamedFrom === undefined ? file.diff : undefined;
  const rows = useMemo(() => numberedRows(diff ?? ''), [diff]);
  const remark = describeUnshown(file, rows.length);
  return (
    <div className="body">
      {rows.length > 0 && <NumberedDiff path={file.path} rows={rows} />}
      {remark && <p className="quiet">{remark}</p>}
      <Link className="aside" href={`/s/${file.session}/event/${file.seq}`}>
        {escapeControls(describeAuthor(file, session))}
      </Link>
    </div>
  );
}

function describeUnshown({ binary, cutLines }: FileDiff, shownLines: number): string | undefined {
  if (binary) return 'A binary file has no lines to show. The patch has its content.';
  if (cutLines) return `This diff is too long for the page. The patch has ${counted(cutLines, 'more line')}.`;
  return shownLines === 0 ? 'No line has changed.' : undefined;
}
