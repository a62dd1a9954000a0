import { useSearchParams } from 'wouter';
import type { SessionPicture } from '../../src/archive/pictures/pictures.js';
import { lastSeq } from '../../src/frontends/views/chat/live.js';
import { Empty, Loaded } from '../components/feedback.js';
import type { LiveSession } from '../data/use-live-session.js';
import { useResource } from '../data/use-resource.js';
import { ContextView, hasInput } from '../usage/context-view.js';
import { isDay, localStartOf } from '../usage/days.js';

/** Each load reads the whole log, so a longer session is drawn again after a turn, and not after each reply. */
const MAX_LIVE_EVENTS = 2000;

/** The context view of a session. With `?day=`, the chart's cursor starts on that day. */
export function Context({ session }: { session: LiveSession }) {
  const [params] = useSearchParams();
  const day = params.get('day') ?? '';
  const awaited = lastSeq(session) > MAX_LIVE_EVENTS ? 'turn/ended' : 'assistant/message';
  const version = session.events.findLast(({ type }) => type === awaited)?.seq;
  const resource = useResource<SessionPicture>(`${session.apiPath}/context`, version);

  return (
    <Loaded from={resource}>
      {(picture) =>
        hasInput(picture) ? (
          <div className="usage">
            <ContextView picture={picture} startTime={isDay(day) ? localStartOf(day) : undefined} />
          </div>
        ) : (
          <Empty title="No request yet">What fills each request will be drawn here, with what it cost.</Empty>
        )
      }
    </Loaded>
  );
}
