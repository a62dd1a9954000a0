import type { Totals } from '../../src/frontends/open-sessions/overview.js';
import type { Choices } from '../../src/frontends/preferences/preferences.js';
import type { Presence } from '../../src/frontends/views/chat/live.js';
import { shellCommandIn } from '../../src/frontends/views/prompt/shell-line.js';
import { ErrorMessage } from '../components/feedback.js';
import { post, query } from '../data/api.js';
import type { Action } from '../data/use-action.js';
import type { LiveSession } from '../data/use-live-session.js';
import { useResource } from '../data/use-resource.js';
import type { ReviewView } from '../files/review.js';
import { SessionPickers } from '../settings/pickers.js';
import { postMessage } from './box/send.js';
import type { Message } from './box/unsent.js';
import { Composer } from './composer.js';
import { PAGE_COMMANDS, runPageCommand } from './page-commands.js';

const ANSWER_WORDING = { sendLabel: 'Answer', placeholder: 'Answer the agent’s question' };

interface NextMessageProps {
  session: LiveSession;
  overview?: Totals;
  action: Action;
  review(view: ReviewView): void;
  onSent(): void;
}

/** The message box of a session that has begun. */
export function NextMessageBox({ session, overview, action, review, onSent }: NextMessageProps) {
  const { id, apiPath, href, presence } = session;
  const choices = useResource<Choices>(`/choices${query({ session: id })}`);
  const question = presence?.asks.find(({ kind }) => kind === 'question');
  // Only the process that has a session can change its settings.
  const settings = presence?.holder === 'other' ? undefined : overview?.settings;

  async function send(message: Message): Promise<void> {
    const page = { id, apiPath, href, review, isPlanning: overview?.settings?.plan === true };
    if (message.images.length === 0 && (await runPageCommand(page, message.text))) return;

    onSent();
    if (history.state?.news) history.replaceState({ ...history.state, news: undefined }, '');
    await deliver(apiPath, message, question?.id);
  }

  return (
    <>
      <ErrorMessage text={choices.error} />
      <Composer
        {...(question ? ANSWER_WORDING : messageWording(presence))}
        storageKey={id}
        place={{ session: id }}
        pageCommands={PAGE_COMMANDS}
        action={action}
        pickedSummary={settings && `${settings.plan ? 'Plan · ' : ''}${settings.model}`}
        onSend={send}
        onStop={presence?.canStop ? () => post(`${apiPath}/stop`) : undefined}
      >
        {choices.value && settings && (
          <SessionPickers
            choices={choices.value}
            picked={settings}
            session={id}
            onChange={(change) => action.run(() => post(`${apiPath}/configure`, change))}
          />
        )}
      </Composer>
    </>
  );
}

function messageWording(presence: Presence | undefined): typeof ANSWER_WORDING {
  if (presence?.asks.length) return { sendLabel: 'Steer', placeholder: 'An approval waits above. ↑ goes to it.' };
  if (presence?.status === 'running') {
    return { sendLabel: 'Steer', placeholder: 'Steer the agent. It reads this at its next step.' };
  }
  return { sendLabel: 'Send', placeholder: 'Write a message. / for commands, @ for files, ! for the shell' };
}

/** While a question is open, a message answers it. An answer is only text, so images go as a message too. */
async function deliver(apiPath: string, message: Message, question: string | undefined): Promise<void> {
  const isAnswer = question !== undefined && !shellCommandIn(message.text);
  if (!isAnswer || message.images.length > 0) await postMessage(`${apiPath}/input`, message, (text) => ({ text }));
  if (isAnswer) await post(`/asks/${question}`, { answer: message.text.trim() || 'See the image.' });
}
