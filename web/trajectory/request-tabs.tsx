import { Link } from 'wouter';
import type { Change } from '../../src/archive/difference.js';
import { counted } from '../../src/events/texts.js';
import type { RequestChanges } from '../../src/frontends/server/history-routes.js';
import type { RequestView } from '../../src/frontends/server/request-view.js';
import { describeBlock } from '../../src/frontends/views/describe.js';
import { oneLine } from '../../src/frontends/views/text.js';
import { Empty, Loaded } from '../components/feedback.js';
import { SourceBadge, SourceSection } from '../components/source.js';
import { Diff, Folded, PlainText } from '../components/text.js';
import { urlWithToken } from '../data/api.js';
import type { LiveSession } from '../data/use-live-session.js';
import { useResource } from '../data/use-resource.js';

const RAW_LINES = 500;
const RESPONSE_LINES = 100;
const MAX_CHANGES = 300;
const MAX_LABEL_WIDTH = 80;

/** What each tab of a request is given. */
export interface RequestProps {
  session: LiveSession;
  request: RequestView;
}

/** Shows the bytes of a request, with their hash and a link to download them. */
export function RawBytes({ session: { apiPath, id }, request }: RequestProps) {
  const { n, sha256 } = request.sent.data;
  const path = `${apiPath}/requests/${n}/raw`;
  const raw = useResource<string>(sha256 && path);
  if (!sha256) {
    return <Empty title="Its bytes are unavailable">An imported log does not hold them. The tap records them.</Empty>;
  }

  return (
    <>
      <p className="quiet">
        SHA-256 <code>{sha256}</code> ·{' '}
        <a href={urlWithToken(path)} download={`${id}-request-${n}.json`}>
          Download
        </a>
      </p>
      <Loaded from={raw}>
        {(body) => (
          <Folded text={body} lines={RAW_LINES}>
            {(shown) => <pre className="raw">{shown}</pre>}
          </Folded>
        )}
      </Loaded>
    </>
  );
}

/** Shows how a request differs from the last step that was answered before it. */
export function Changes({ session: { apiPath, href }, request }: RequestProps) {
  const { n } = request.sent.data;
  const resource = useResource<RequestChanges>(`${apiPath}/requests/${n}/diff`);
  return <Loaded from={resource}>{(found) => <ChangeList found={found} n={n} href={href} />}</Loaded>;
}

function ChangeList({ found, n, href }: { found: RequestChanges; n: number; href: string }) {
  if (found.from === null)
    return <Empty title={n === 1 ? 'This is the first request' : 'No earlier step was answered'} />;

  const { from, identical, changes } = found;
  return (
    <>
      <p className="quiet">
        {identical ? 'The same bytes as' : `${counted(changes.length, 'change')} from`} request {from}
        {from < n - 1 && ', the last step that was answered'}.
      </p>
      {changes.slice(0, MAX_CHANGES).map((change) => (
        <ChangeSection key={`${change.kind} ${change.seq} ${change.label}`} change={change} href={href} />
      ))}
      {changes.length > MAX_CHANGES && (
        <p className="quiet">
          <code>verbatim diff</code> shows the others.
        </p>
      )}
    </>
  );
}

function ChangeSection({ change, href }: { change: Change; href: string }) {
  const { kind, label, seq, source, diff } = change;
  return (
    <SourceSection source={source}>
      <Link href={`${href}/event/${seq}`}>
        <b>
          {kind} {oneLine(label, MAX_LABEL_WIDTH)}
        </b>
        <SourceBadge source={source} />
        <small>event {seq}</small>
      </Link>
      <Diff text={diff} />
    </SourceSection>
  );
}

/** Shows the reply to a request, or why the request failed. */
export function Outcome({ session: { href }, request: { outcome } }: RequestProps) {
  if (!outcome) return <Empty title="It has no outcome yet" />;

  const text =
    outcome.type === 'request/failed'
      ? `Failed: ${outcome.data.error.message}`
      : outcome.data.content.map(describeBlock).join('\n\n');
  return (
    <>
      <PlainText text={text} lines={RESPONSE_LINES} />
      <Link className="aside" href={`${href}/event/${outcome.seq}`}>
        event {outcome.seq}
      </Link>
    </>
  );
}
