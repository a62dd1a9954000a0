import { useDeferredValue, useMemo } from 'react';
import { buildChat, type ChatItem } from '../../src/frontends/views/chat.js';
import { currentActivity, type Draft, type Presence } from '../../src/frontends/views/live.js';
import { MoreButton } from '../components/controls.js';
import { Empty, StatusDot } from '../components/feedback.js';
import type { LiveSession } from '../data/use-live-session.js';
import { ChatItemView, Reasoning } from './chat-item.js';
import { Markdown } from './markdown.js';
import { QuestionCard } from './question-card.js';

/** Shows what has been said, and below it what is streaming, queued or being asked. */
export function Conversation({ session, onLoadEarlier }: { session: LiveSession; onLoadEarlier(): void }) {
  const { id, apiPath, href, events, presence } = session;
  const isRunning = presence?.status === 'running';
  const { items, waiting } = useMemo(() => buildChat(events), [events]);

  const activity = currentActivity(session);
  const questions = presence?.asks ?? [];
  const hasEarlierEvents = (events[0]?.seq ?? 1) > 1;

  return (
    <div className="column" role="log" aria-label="Conversation" aria-busy={activity?.draft !== undefined}>
      {hasEarlierEvents && <MoreButton onClick={onLoadEarlier}>Show earlier messages</MoreButton>}
      {items.length + waiting.length === 0 && (
        <Empty title="Nothing has been said yet">Write a message to begin.</Empty>
      )}
      {items.map((item) => (
        <ChatItemView key={item.key} item={item} apiPath={apiPath} href={href} />
      ))}
      <StreamingReply draft={activity?.draft} />
      {waiting.map((item) => (
        <div key={item.key} className="waiting">
          <ChatItemView item={item} apiPath={apiPath} href={href} />
          <small>{isRunning ? 'Waits for the next step' : 'Goes with your next message'}</small>
        </div>
      ))}
      {questions.map((question) => (
        <QuestionCard key={question.id} question={question} shownSession={id} />
      ))}
      {activity && questions.length === 0 && <ActivityLine label={activity.label} presence={presence} items={items} />}
    </div>
  );
}

function StreamingReply({ draft }: { draft?: Draft }) {
  // Parsing may lag behind the stream, so that it never holds up typing.
  const text = useDeferredValue(draft?.text);
  return (
    <>
      {draft?.reasoning && <Reasoning text={draft.reasoning} isOpen={!draft.text} />}
      {draft?.text && text && (
        <article className="reply streaming">
          <Markdown text={text} />
        </article>
      )}
    </>
  );
}

function ActivityLine({ label, presence, items }: { label: string; presence?: Presence; items: ChatItem[] }) {
  const runsElsewhere = presence?.status === 'running' && presence.holder === 'other';
  const isAskedElsewhere = runsElsewhere && items.some((item) => item.kind === 'call' && item.approval);
  return (
    <p className="activity">
      <StatusDot status="running" /> {isAskedElsewhere ? 'Waiting for an approval in the other process' : label}…
    </p>
  );
}
