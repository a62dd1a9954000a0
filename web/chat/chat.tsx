import { useMemo, useState } from 'react';
import { useHistoryState } from 'wouter/use-browser-location';
import type { Totals } from '../../src/frontends/open-sessions/overview.js';
import { buildChat } from '../../src/frontends/views/chat/chat.js';
import { endsWithPlan } from '../../src/frontends/views/chat/plan.js';
import { ForkButton } from '../components/controls.js';
import { useAction } from '../data/use-action.js';
import type { LiveSession } from '../data/use-live-session.js';
import { ReviewButton, ReviewPane, type ReviewView } from '../files/review.js';
import { focusComposer, useStrayTyping } from './box/focus.js';
import { Conversation } from './conversation.js';
import { NextMessageBox } from './next-message.js';
import { PlanApproval } from './next-steps.js';
import { NotifyButton } from './notifications.js';
import { useFollowEnd } from './use-follow-end.js';
import { WorkList } from './work-list.js';

/** The chat view of a session: the conversation, the message box below it, and the review pane beside it. */
export function Chat({ session, overview }: { session: LiveSession; overview?: Totals }) {
  const { apiPath, events, presence } = session;
  const action = useAction();
  const chat = useMemo(() => buildChat(events), [events]);
  const [question] = presence?.asks ?? [];
  const scroll = useFollowEnd(events[0]?.seq, question?.id);
  const [reviewed, review] = useState<ReviewView>();
  const offersPlan = overview?.settings?.plan && !presence?.canStop && endsWithPlan(events, chat.items);
  useStrayTyping();

  function jumpToEnd(): void {
    scroll.jumpToEnd();
    focusComposer();
  }

  return (
    <div className="workbench">
      <div className="chat">
        <div className="scroll" ref={scroll.ref}>
          <Conversation session={session} chat={chat} action={action} onEarlier={scroll.keepPlace}>
            {offersPlan && <PlanApproval apiPath={apiPath} action={action} />}
          </Conversation>
        </div>
        <div className="column dock">
          {!scroll.isFollowing && (
            <button type="button" className={question ? 'jump primary' : 'jump'} onClick={jumpToEnd}>
              ↓ {question ? 'The agent waits for you' : 'Jump to the end'}
            </button>
          )}
          <News />
          <div className="toolbar">
            <WorkList session={session} action={action} />
            <NotifyButton action={action} />
            <ReviewButton isOpen={reviewed !== undefined} onShow={review} />
          </div>
          {presence?.foreign ? (
            <ForeignNote apiPath={apiPath} />
          ) : (
            <NextMessageBox session={session} overview={overview} action={action} review={review} onSent={jumpToEnd} />
          )}
        </div>
      </div>
      {reviewed && <ReviewPane session={session} view={reviewed} onShow={review} />}
    </div>
  );
}

/** The page that has led here may have something to say, as the undo view does. */
function News() {
  const news = useHistoryState<{ news?: string } | null>()?.news;
  if (!news) return null;
  return (
    <p className="notice" role="status">
      {news}
    </p>
  );
}

function ForeignNote({ apiPath }: { apiPath: string }) {
  return (
    <p className="row quiet">
      This is a record of another program. <ForkButton apiPath={apiPath}>Go on in a fork</ForkButton>
    </p>
  );
}
