import { type ReactNode, useDeferredValue, useMemo } from 'react';
import type { Chat, ChatItem, NoticeItem } from '../../src/frontends/views/chat/chat.js';
import { currentActivity, type Draft, type Presence } from '../../src/frontends/views/chat/live.js';
import { MoreButton } from '../components/controls.js';
import { Empty, StatusDot } from '../components/feedback.js';
import type { Action } from '../data/use-action.js';
import type { LiveSession } from '../data/use-live-session.js';
import { LiveContext } from './calls/live-context.js';
import { ChatItemView, Reasoning } from './chat-item.js';
import { Markdown } from './markdown.js';
import { Failure } from './next-steps.js';
import { Questions } from './question-card.js';
import { QueuedMessage } from './queued-message.js';

interface ConversationProps {
  session: LiveSession;
  chat: Chat;
  action: Action;
  /** Called just before earlier messages are loaded. */
  onEarlier(): void;
  /** What is offered at the end. */
  children?: ReactNode;
}

/** Shows what has been said, and below it what is streaming, queued or being asked. */
export function Conversation({ session, chat: { items, waiting }, action, onEarlier, children }: ConversationProps) {
  const { apiPath, href, events, presence, outputs, work } = session;
  const isAlive = presence?.canStop === true || presence?.status === 'running';
  const live = useMemo(() => ({ isAlive, outputs, work }), [isAlive, outputs, work]);
  const activity = currentActivity(session);
  const failure = presence?.foreign || presence?.status === 'running' ? undefined : lastFailure(items);
  const hasEarlierEvents = (events[0]?.seq ?? 1) > 1;

  function showEarlier(): void {
    onEarlier();
    void action.run(session.loadEarlier);
  }

  return (
    <LiveContext value={live}>
      <div className="column" role="log" aria-label="Conversation" aria-busy={activity?.draft !== undefined}>
        {hasEarlierEvents && <MoreButton onClick={showEarlier}>Show earlier messages</MoreButton>}
        {items.length + waiting.length === 0 && (
          <Empty title="Nothing has been said yet">Write a message to begin.</Empty>
        )}
        {items.map((item) =>
          item === failure ? (
            <Failure key={item.key} item={failure} apiPath={apiPath} action={action} />
          ) : (
            <ChatItemView key={item.key} item={item} apiPath={apiPath} href={href} />
          ),
        )}
        <StreamingReply draft={activity?.draft} />
        {waiting.map((item) => (
          <QueuedMessage key={item.key} item={item} session={session} action={action} />
        ))}
        <Questions session={session} items={items} />
        {activity && !presence?.asks.length && (
          <ActivityLine label={activity.label} presence={presence} items={items} />
        )}
        {children}
      </div>
    </LiveContext>
  );
}

/** The error of the last turn, unless the conversation has gone on since. */
function lastFailure(items: ChatItem[]): NoticeItem | undefined {
  const last = items.findLast(({ kind }) => ['error', 'input', 'text', 'call'].includes(kind));
  return last?.kind === 'error' ? last : undefined;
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
