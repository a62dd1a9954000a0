import { useMemo, useState } from 'react';
import type { Event } from '../../src/events/vocabulary.js';
import type { RequestView } from '../../src/frontends/server/request-view.js';
import { lastSeq } from '../../src/frontends/views/chat/live.js';
import { buildTimeline, type TimelineSpan, type TimelineTurn } from '../../src/frontends/views/timeline.js';
import { Empty, Loaded } from '../components/feedback.js';
import { query } from '../data/api.js';
import { PAGE_SIZE } from '../data/session-stream.js';
import type { LiveSession } from '../data/use-live-session.js';
import { type Resource, useResource } from '../data/use-resource.js';
import { EventPanel } from './event-panel.js';
import { RequestPanel } from './request-panel.js';
import { Timeline } from './timeline.js';

/** The parts of the address after the session's id, such as `request/3/raw` or `event/12`. */
export interface TrajectoryAddress {
  view: string;
  n?: string;
  tab?: string;
}

/** At most one of the two is set. */
interface Selection {
  request?: number;
  eventSeq?: number;
}

const POSITIVE_INTEGER = /^[1-9]\d{0,14}$/;

/** The trajectory view of a session: the timeline, and beside it the selected request or event. */
export function Trajectory({ session, address }: { session: LiveSession; address: TrajectoryAddress }) {
  const latestRequest = session.events.findLast((event) => event.type === 'request/sent')?.data.n;
  const selection = useSelection(address, latestRequest);

  // A request is loaded again when it stops being in flight, to get its outcome.
  const isInFlight = selection.request === latestRequest && session.events.at(-1)?.type === 'request/sent';
  const requestPath = selection.request ? `${session.apiPath}/requests/${selection.request}` : undefined;
  const request = useResource<RequestView>(requestPath, isInFlight);

  const events = useEventsAround(session, selection.eventSeq ?? request.value?.sent.seq);
  const turns = useMemo(() => buildTimeline(events), [events]);
  if (turns.length === 0 && address.view === 'trajectory') {
    return <Empty title="No turn yet">Each request and call will be here, on a timeline.</Empty>;
  }

  const first = events[0]?.seq ?? 1;
  const last = lastSeq({ events });
  return (
    <div className="trajectory">
      <Timeline
        href={session.href}
        turns={turns}
        selected={findSelectedSpan(turns, selection)}
        latestRequest={latestRequest}
        earlierSeq={first > 1 ? first - 1 : undefined}
        laterSeq={last < lastSeq(session) ? last + 1 : undefined}
      />
      <div className="detail" key={`${address.view} ${address.n}`}>
        <Details session={session} selection={selection} request={request} tab={address.tab} />
      </div>
    </div>
  );
}

interface DetailsProps {
  session: LiveSession;
  selection: Selection;
  request: Resource<RequestView>;
  tab?: string;
}

function Details({ session, selection, request, tab }: DetailsProps) {
  if (selection.eventSeq) return <EventPanel session={session} seq={selection.eventSeq} />;
  if (!selection.request) return <Empty title="Select a request or an event" />;
  return <Loaded from={request}>{(view) => <RequestPanel session={session} request={view} tab={tab} />}</Loaded>;
}

/** An address that selects nothing shows the request that was the latest when the view opened, and stays on it. */
function useSelection({ view, n = '' }: TrajectoryAddress, latestRequest: number | undefined): Selection {
  const [defaultRequest, setDefaultRequest] = useState(latestRequest);
  if (defaultRequest === undefined && latestRequest !== undefined) setDefaultRequest(latestRequest);

  const number = POSITIVE_INTEGER.test(n) ? Number(n) : undefined;
  if (view === 'event') return { eventSeq: number };
  return { request: view === 'request' ? number : defaultRequest };
}

/**
 * Returns the end of the log, or the page around `seq` if that event lies before the end. A page stays for as long
 * as the selection is in it, and while the next selection is still loading.
 */
function useEventsAround({ apiPath, events }: LiveSession, seq: number | undefined): Event[] {
  const [after, setAfter] = useState<number>();

  if (seq !== undefined) {
    const isInPage = after !== undefined && seq > after && seq <= after + PAGE_SIZE;
    const isInEnd = seq >= (events[0]?.seq ?? 0);
    const nextAfter = isInEnd ? undefined : Math.max(0, seq - PAGE_SIZE / 2);
    if (!isInPage && nextAfter !== after) setAfter(nextAfter);
  }

  const path = after === undefined ? undefined : `${apiPath}/events${query({ after, limit: PAGE_SIZE })}`;
  return useResource<Event[]>(path).value ?? events;
}

function findSelectedSpan(turns: TimelineTurn[], { request, eventSeq }: Selection): TimelineSpan | undefined {
  const spans = turns.flatMap((turn) => turn.spans);
  if (request) return spans.find((span) => span.request === request);
  if (eventSeq) return spans.find((span) => span.seq === eventSeq || span.relatedSeqs.includes(eventSeq));
  return undefined;
}
