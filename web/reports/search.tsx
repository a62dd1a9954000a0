import type { FormEvent } from 'react';
import { Link, useSearchParams } from 'wouter';
import { formatCount } from '../../src/frontends/views/layout.js';
import { describeUnseen, UNSEEN_HEADING } from '../../src/frontends/views/reports/unseen.js';
import { describeExposure, describeLink, describePlace } from '../../src/frontends/views/reports/why.js';
import { oneLine } from '../../src/frontends/views/text.js';
import type { Match } from '../../src/projections/questions/provenance.js';
import type { UnseenFile } from '../../src/projections/questions/unseen.js';
import { Empty, Loaded } from '../components/feedback.js';
import { SourceBadge, SourceSection } from '../components/source.js';
import { MarkedExcerpt } from '../components/text.js';
import { query } from '../data/api.js';
import type { LiveSession } from '../data/use-live-session.js';
import { useResource } from '../data/use-resource.js';
import { markedEventHref } from './marked-text.js';

const MAX_LINK_WIDTH = 100;

/** The first matches, and how many there are in all. */
interface SearchResult {
  count: number;
  matches: Match[];
  /** The session's descendants. A match of any other session is in the part that a fork has inherited. */
  agents: string[];
  files?: UnseenFile[];
}

/** The search view, which finds a text in a session and its agents as `verbatim why` does. */
export function Search({ session: { apiPath, id } }: { session: LiveSession }) {
  const [params, setParams] = useSearchParams();
  const text = params.get('text')?.trim() ?? '';
  const resource = useResource<SearchResult>(text ? `${apiPath}/why${query({ text })}` : undefined);

  function onSubmit(event: FormEvent<HTMLFormElement>): void {
    event.preventDefault();
    setParams({ text: String(new FormData(event.currentTarget).get('text')) });
    // The same text is searched again, since the log may have grown.
    resource.reload();
  }

  return (
    <div className="page">
      <form className="row" onSubmit={onSubmit}>
        <input
          // biome-ignore lint/a11y/noAutofocus: the page exists for typing a search here.
          autoFocus={!text}
          key={text}
          name="text"
          type="search"
          aria-label="Search this session"
          placeholder="Any text"
          defaultValue={text}
        />
        <button type="submit" className="primary">
          Search
        </button>
      </form>
      {text ? (
        <Loaded from={resource}>
          {(result) => (
            <>
              <MatchList result={result} shownSession={id} />
              {result.files && <UnseenFiles files={result.files} />}
            </>
          )}
        </Loaded>
      ) : (
        <Empty title="Why did the model see that?">
          This finds a text in the whole session and its agents, with what led to it.
        </Empty>
      )}
    </div>
  );
}

function MatchList({
  result: { count, matches, agents },
  shownSession,
}: {
  result: SearchResult;
  shownSession: string;
}) {
  if (count === 0) return <Empty title="The log does not hold that text" />;

  return (
    <>
      <p className="quiet">
        Found in {formatCount(count)} place{count === 1 ? '' : 's'}
        {count > matches.length && `. These are the first ${matches.length}`}.
      </p>
      {matches.map((match, rank) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: one event can hold the text twice, so a match has only its rank.
        <MatchSection key={rank} match={match} shownSession={shownSession} isInAgent={agents.includes(match.session)} />
      ))}
    </>
  );
}

function UnseenFiles({ files }: { files: UnseenFile[] }) {
  return (
    <section>
      <h3>{UNSEEN_HEADING}</h3>
      {files.map((file) => (
        <p key={file.path}>
          <code>
            {file.path}:{file.line}
          </code>{' '}
          {describeUnseen(file)}
        </p>
      ))}
    </section>
  );
}

interface MatchProps {
  match: Match;
  shownSession: string;
  isInAgent: boolean;
}

function MatchSection({ match, shownSession, isInAgent }: MatchProps) {
  const { seq, source, excerpt, chain, firstRequest } = match;
  const session = isInAgent ? match.session : shownSession;
  const href = `/s/${session}`;

  return (
    <SourceSection source={source}>
      <Link href={markedEventHref(session, seq, [excerpt.match])}>
        <b>{describePlace(match)}</b>
        <SourceBadge source={source} />
        <small>
          {isInAgent && `agent ${session} · `}event {seq}
        </small>
      </Link>
      <pre>
        <MarkedExcerpt {...excerpt} />
      </pre>
      {chain.map((link) => {
        const linkedSession = link.kind === 'agent' ? link.text : session;
        return (
          <p key={`${link.kind} ${link.seq}`}>
            ← {describeLink(match, link)}{' '}
            <Link href={`/s/${linkedSession}/event/${link.seq}`}>{oneLine(link.text, MAX_LINK_WIDTH)}</Link>
          </p>
        );
      })}
      <p className="quiet">
        {describeExposure(match, isInAgent)}{' '}
        {firstRequest && <Link href={`${href}/request/${firstRequest}`}>Open request {firstRequest}</Link>}
      </p>
    </SourceSection>
  );
}
