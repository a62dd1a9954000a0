import { Link } from 'wouter';
import { referencedBlobs } from '../../src/events/blobs.js';
import { imagesOf, type Part } from '../../src/events/content.js';
import type { Event } from '../../src/events/vocabulary.js';
import { describeEvent, searchableTexts } from '../../src/events/vocabulary.js';
import { lastSeq } from '../../src/frontends/views/chat/live.js';
import { formatCount } from '../../src/frontends/views/layout.js';
import { isOwn } from '../../src/projections/questions/file-history.js';
import { ForkButton } from '../components/controls.js';
import { Empty, Loaded } from '../components/feedback.js';
import { Images } from '../components/images.js';
import { SourceBadge, SourceSection } from '../components/source.js';
import { PlainText } from '../components/text.js';
import { query, urlWithToken } from '../data/api.js';
import type { LiveSession } from '../data/use-live-session.js';
import { useResource } from '../data/use-resource.js';
import { Compaction } from '../reports/compaction.js';
import { MarkedText } from '../reports/marked-text.js';
import { WhyLink } from '../reports/why-link.js';

/** An event with more texts than this shows fewer lines of each. */
const FEW_TEXTS = 3;
const SHOWN_LINES = { ofFewTexts: 40, ofManyTexts: 6, ofJson: 200 };

interface EventProps {
  session: LiveSession;
  event: Event;
}

/** Loads one event, and shows it beside the timeline. */
export function EventPanel({ session, seq }: { session: LiveSession; seq: number }) {
  const resource = useResource<Event[]>(`${session.apiPath}/events${query({ after: seq - 1, limit: 1 })}`);
  return (
    <Loaded from={resource}>
      {([event]) =>
        event ? <EventDetails session={session} event={event} /> : <Empty title={`There is no event ${seq}`} />
      }
    </Loaded>
  );
}

function EventDetails({ session, event }: EventProps) {
  const { seq, type, source, time } = event;
  return (
    <>
      <header>
        <h2>Event {seq}</h2>
        <code>{type}</code>
        <SourceBadge source={source} />
        <small>
          <time dateTime={time}>{new Date(time).toLocaleString()}</time>
        </small>
        <ForkButton apiPath={session.apiPath} at={seq}>
          Fork from here
        </ForkButton>
      </header>
      <EventLinks session={session} event={event} />
      <div className="scroll">
        <EventTexts event={event} />
        {event.type === 'history/compacted' && <Compaction session={session} event={event} />}
        <Images apiPath={session.apiPath} seq={seq} content={contentParts(event)} />
        <details className="tools">
          <summary>As it is logged</summary>
          <PlainText text={JSON.stringify(event, null, 2)} lines={SHOWN_LINES.ofJson} />
        </details>
      </div>
    </>
  );
}

function EventLinks({ session, event }: EventProps) {
  const { apiPath, href } = session;
  const { seq } = event;
  const request = requestNumber(event);
  const firstText = searchableTexts(event).find(({ text }) => text.trim())?.text;
  const images = imagesOf(contentParts(event));
  const downloads = referencedBlobs(event).filter((ref) => !images.some(({ blob }) => blob === ref));

  return (
    <nav className="tabs" aria-label="Event">
      {seq > 1 && <Link href={`${href}/event/${seq - 1}`}>← Previous</Link>}
      {seq < lastSeq(session) && <Link href={`${href}/event/${seq + 1}`}>Next →</Link>}
      {request && <Link href={`${href}/request/${request}`}>Request {request}</Link>}
      {event.type === 'files/changed' && isOwn(event) && (
        <Link href={`${href}/changes${query({ from: seq - 1, to: seq })}`}>Show the diff</Link>
      )}
      <WhyLink href={href} text={firstText} />
      {downloads.map(({ sha256, bytes }) => (
        <a key={sha256} href={urlWithToken(`${apiPath}/events/${seq}/blobs/${sha256}`)} download={`event-${seq}.txt`}>
          All that was kept ({formatCount(bytes)} bytes)
        </a>
      ))}
    </nav>
  );
}

/** Shows each text that an event holds. An event that holds none is described instead. */
function EventTexts({ event }: { event: Event }) {
  const texts = searchableTexts(event);
  const shown =
    texts.length > 0 ? texts : [{ kind: event.type, name: '', source: event.source, text: describeEvent(event) }];
  const lines = texts.length > FEW_TEXTS ? SHOWN_LINES.ofManyTexts : SHOWN_LINES.ofFewTexts;
  const nonEmpty = shown.filter(({ text }) => text);

  return nonEmpty.map(({ kind, name, source, text }, position) => (
    // biome-ignore lint/suspicious/noArrayIndexKey: an event never changes, so its texts never move.
    <SourceSection key={position} source={source}>
      <div>
        <b>
          {kind} {name}
        </b>
        <SourceBadge source={source} />
      </div>
      <MarkedText text={kind === 'call' ? withoutRawArguments(text) : text} lines={lines} />
    </SourceSection>
  ));
}

/** The last line of a call's text repeats its arguments as JSON, for searches. */
const withoutRawArguments = (text: string) => text.slice(0, text.lastIndexOf('\n'));

function requestNumber(event: Event): number | undefined {
  if (event.type === 'request/sent') return event.data.n;
  if (event.type === 'assistant/message' || event.type === 'request/failed') return event.data.request;
  return undefined;
}

function contentParts(event: Event): Part[] {
  return event.type === 'tool/result' || event.type === 'inbox/added' ? event.data.content : [];
}
