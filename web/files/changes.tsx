import { useState } from 'react';
import { Link, useSearchParams } from 'wouter';
import { counted } from '../../src/events/texts.js';
import type { ShownChanges } from '../../src/frontends/open-sessions/session-changes.js';
import { withoutOldNames } from '../../src/frontends/views/files/diffs.js';
import { describeTotal } from '../../src/frontends/views/files/file-changes.js';
import { describeProblem } from '../../src/frontends/views/files/going-back.js';
import { MoreButton } from '../components/controls.js';
import { Empty, Loading } from '../components/feedback.js';
import { query, urlWithToken } from '../data/api.js';
import type { LiveSession } from '../data/use-live-session.js';
import { useResource } from '../data/use-resource.js';
import { FileCard } from './file-card.js';
import { FileList } from './file-list.js';

const FILES_PER_PAGE = 100;
/** With more files than this, the diffs are closed at first, and the page reads as a list. */
const FEW_FILES = 12;

/** The view of what a session did to the files: in all, or between the events `from` and `to` of the address. */
export function Changes({ session }: { session: LiveSession }) {
  const { id, apiPath, href, events } = session;
  const [params] = useSearchParams();
  const range = { from: params.get('from') ?? undefined, to: params.get('to') ?? undefined };
  const lastChange = events.findLast(({ type }) => type === 'files/changed' || type === 'turn/ended')?.seq;
  const { value, error } = useResource<ShownChanges>(`${apiPath}/changes${query(range)}`, lastChange);

  if (!value) return error ? <Empty title="The changes cannot be shown">{error}</Empty> : <Loading />;

  const { files, skipped, warnings } = value;
  const hasChanges = files.length + skipped.length > 0;
  return (
    <div className="page changes">
      <RangeNote {...range} href={href} />
      {hasChanges && (
        <div className="row">
          <h2>{describeTotal(files, skipped)}</h2>
          <a className="button" href={urlWithToken(`${apiPath}/changes/patch`, range)} download={`${id}.patch`}>
            Download the patch
          </a>
        </div>
      )}
      {warnings.map((text) => (
        <FileList key={text} kind="warning" text={text} />
      ))}
      {skipped.length > 0 && (
        <FileList kind="warning" text="These changes cannot be shown or undone:" files={skipped.map(describeProblem)} />
      )}
      {!hasChanges && <Empty title="No file has changed">Edits from outside the session are not listed.</Empty>}
      <FileCards files={withoutOldNames(files)} session={id} />
    </div>
  );
}

function RangeNote({ from, to, href }: { from?: string; to?: string; href: string }) {
  if (!from && !to) return null;
  return (
    <p className="quiet">
      These are the changes after event {from ?? 0}, up to {to ? `event ${to}` : 'now'}.{' '}
      <Link href={`${href}/changes`}>Show the whole session</Link>
    </p>
  );
}

function FileCards({ files, session }: { files: ShownChanges['files']; session: string }) {
  const [limit, setLimit] = useState(FILES_PER_PAGE);
  const more = Math.min(files.length - limit, FILES_PER_PAGE);
  return (
    <div className="cards">
      {files.slice(0, limit).map((file) => (
        <FileCard key={file.path} file={file} session={session} startsOpen={files.length <= FEW_FILES} />
      ))}
      {more > 0 && <MoreButton onClick={() => setLimit(limit + more)}>Show {counted(more, 'more file')}</MoreButton>}
    </div>
  );
}
