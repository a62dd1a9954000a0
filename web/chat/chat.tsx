import { useHistoryState } from 'wouter/use-browser-location';
import type { Totals } from '../../src/frontends/open-sessions/overview.js';
import type { Choices } from '../../src/frontends/preferences/preferences.js';
import { ForkButton } from '../components/controls.js';
import { ErrorMessage } from '../components/feedback.js';
import { post } from '../data/api.js';
import { useAction } from '../data/use-action.js';
import type { LiveSession } from '../data/use-live-session.js';
import { useResource } from '../data/use-resource.js';
import { SessionPickers } from '../settings/pickers.js';
import { Composer } from './composer.js';
import { Conversation } from './conversation.js';
import { useFollowEnd } from './use-follow-end.js';

/** The chat view of a session: the conversation, and the message box below it. */
export function Chat({ session, overview }: { session: LiveSession; overview?: Totals }) {
  const { id, apiPath, presence } = session;
  const choices = useResource<Choices>('/choices');
  const action = useAction();
  const { scrollRef, followAgain } = useFollowEnd();
  // The page that has led here may have something to say, as the undo view does.
  const news = useHistoryState<{ news?: string } | null>()?.news;
  const isRunning = presence?.status === 'running';

  async function send(text: string): Promise<void> {
    await post(`${apiPath}/input`, { text });
    if (news) history.replaceState(null, '');
    followAgain();
  }

  const pickers = choices.value && overview?.settings && presence?.holder !== 'other' && (
    <SessionPickers
      choices={choices.value}
      picked={overview.settings}
      session={session.id}
      onChange={(change) => action.run(() => post(`${apiPath}/configure`, change))}
    />
  );

  return (
    <div className="chat">
      <div className="scroll" ref={scrollRef}>
        <Conversation session={session} onLoadEarlier={() => action.run(session.loadEarlier)} />
      </div>
      <div className="column">
        {news && (
          <p className="notice" role="status">
            {news}
          </p>
        )}
        <ErrorMessage text={action.error ?? choices.error} />
        {presence?.foreign ? (
          <p className="row quiet">
            This is a record of another program. <ForkButton apiPath={apiPath}>Go on in a fork</ForkButton>
          </p>
        ) : (
          <Composer
            storageKey={id}
            sendLabel={isRunning ? 'Steer' : 'Send'}
            placeholder={isRunning ? 'Steer the agent. It reads this at its next step.' : 'Write a message'}
            commandsPath={`${apiPath}/commands`}
            onSend={send}
            onStop={presence?.canStop ? () => post(`${apiPath}/stop`) : undefined}
          >
            {pickers}
          </Composer>
        )}
      </div>
    </div>
  );
}
