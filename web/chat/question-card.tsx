import { type FormEvent, type ReactNode, useEffect, useState } from 'react';
import { Link } from 'wouter';
import { answerChoices, describeSaving } from '../../src/frontends/views/chat/answers.js';
import type { ChatItem } from '../../src/frontends/views/chat/chat.js';
import type { PendingQuestion } from '../../src/frontends/views/chat/live.js';
import { editsFile } from '../../src/frontends/views/files/edits.js';
import { escapeControls } from '../../src/frontends/views/text.js';
import { MoreButton } from '../components/controls.js';
import { ErrorMessage } from '../components/feedback.js';
import { post } from '../data/api.js';
import { useAction } from '../data/use-action.js';
import type { LiveSession } from '../data/use-live-session.js';
import { IntendedDiff, NumberedDiff } from '../files/diff.js';
import { focusComposer } from './box/focus.js';

/** How long a new question takes no answer, so that a click meant for the one before cannot answer it. */
const READY_MS = 600;

interface Answer {
  answer: string;
  /** Why an approval is refused. */
  reason?: string;
}

interface QuestionProps {
  question: PendingQuestion;
  send(answer: Answer): Promise<unknown>;
}

/** Shows what the user is being asked. That includes an approval that waits in the log, on purpose or after a restart. */
export function Questions({ session, items }: { session: LiveSession; items: ChatItem[] }) {
  const { id, apiPath, presence } = session;
  if (presence?.status === 'waiting' && presence.holder !== 'this') {
    return openApprovals(id, items).map((question) => {
      const send = (answer: Answer) => post(`/approvals/${question.id}`, answer);
      return <QuestionCard key={question.id} question={question} shownSession={id} send={send} />;
    });
  }

  const isCutOff = presence?.status === 'interrupted' && !presence.foreign && !presence.parent;
  const [left] = isCutOff ? openApprovals(id, items) : [];
  if (left) {
    const asked = { call: left.call?.id, text: left.text };
    const send = (answer: Answer) => post(`${apiPath}/resume-and-answer`, { ...asked, ...answer });
    return (
      <QuestionCard question={left} shownSession={id} send={send}>
        {left.call && editsFile(left.call) && <CompareButton apiPath={apiPath} />}
      </QuestionCard>
    );
  }

  return presence?.asks.map((question) => {
    const send = (answer: Answer) => post(`/asks/${question.id}`, answer);
    return <QuestionCard key={question.id} question={question} shownSession={id} send={send} />;
  });
}

/** The approvals that have no answer in the log. */
function openApprovals(session: string, items: ChatItem[]): PendingQuestion[] {
  return items.flatMap((item) => {
    if (item.kind !== 'call' || !item.approval) return [];
    const { title, justification } = item.approval.data;
    const id = `${session}:${item.approval.seq}`;
    return [{ id, kind: 'approval', session, text: title, call: item.call, justification }];
  });
}

/** Only an open session can read the file. It then asks again, with the true diff. */
function CompareButton({ apiPath }: { apiPath: string }) {
  const action = useAction();
  return (
    <>
      <MoreButton onClick={() => action.run(() => post(`${apiPath}/open`))}>
        Resume, and compare with the file
      </MoreButton>
      <ErrorMessage text={action.error} />
    </>
  );
}

interface CardProps extends QuestionProps {
  /** The session on the page. */
  shownSession: string;
  /** What is offered below the diff. */
  children?: ReactNode;
}

function QuestionCard({ question, send, shownSession, children }: CardProps) {
  const { kind, session, text, call, diff, justification, rule } = question;
  const isApproval = kind === 'approval';

  return (
    <section className="question" aria-label={isApproval ? 'Approval' : 'Question'}>
      <h2>
        {session === shownSession ? 'The agent' : <Link href={`/s/${session}`}>Agent {session}</Link>} asks
        {isApproval && ' for approval'}
      </h2>
      {isApproval ? <pre>{escapeControls(text)}</pre> : <p>{escapeControls(text)}</p>}
      {diff ? <NumberedDiff {...diff} /> : call && <IntendedDiff call={call} />}
      {children}
      {justification && <p className="quiet">Its reason: {escapeControls(justification)}</p>}
      <AnswerForm question={question} send={send} />
      {rule && <small>{escapeControls(describeSaving(rule))}</small>}
    </section>
  );
}

function AnswerForm({ question, send }: QuestionProps) {
  const isReady = useHasElapsed(READY_MS);
  const action = useAction();
  const [typed, setTyped] = useState('');
  const isApproval = question.kind === 'approval';

  function give(answer: string): void {
    const reason = isApproval && answer === 'refuse' ? typed.trim() || undefined : undefined;
    focusComposer();
    void action.run(() => send({ answer, reason }));
  }

  function onSubmit(event: FormEvent): void {
    event.preventDefault();
    if (typed.trim() && !action.isPending) give(isApproval ? 'refuse' : typed);
  }

  return (
    <>
      <form className="row" onSubmit={onSubmit}>
        {answerButtons(question).map(({ value, label }) => (
          <button
            key={value}
            type="button"
            className={isApproval && value === 'once' ? 'primary' : ''}
            disabled={action.isPending || !isReady}
            // The second click of a double click must not answer the next question.
            onClick={({ detail: clickCount }) => clickCount < 2 && give(value)}
          >
            {escapeControls(label)}
          </button>
        ))}
        <input
          aria-label={isApproval ? 'Why you refuse' : 'Your answer'}
          placeholder={isApproval ? 'Or say why not, and press Enter' : 'Type your answer, and press Enter'}
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
        />
      </form>
      <ErrorMessage text={action.error} />
    </>
  );
}

function answerButtons({ kind, answers, options = [] }: PendingQuestion): { value: string; label: string }[] {
  if (kind === 'approval') return answerChoices(answers).map(({ answer, label }) => ({ value: answer, label }));
  return [...new Set(options)].map((option) => ({ value: option, label: option }));
}

function useHasElapsed(ms: number): boolean {
  const [hasElapsed, setElapsed] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setElapsed(true), ms);
    return () => clearTimeout(timer);
  }, [ms]);
  return hasElapsed;
}
