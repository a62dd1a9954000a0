import { memo } from 'react';
import { Link } from 'wouter';
import { ownText } from '../../src/events/image-notes.js';
import { askedQuestion } from '../../src/frontends/views/calls/call-texts.js';
import type { CallItem, ChatItem, InputItem, NoticeItem, ReplyItem } from '../../src/frontends/views/chat/chat.js';
import { parseTodoNote } from '../../src/frontends/views/chat/work.js';
import { escapeControls } from '../../src/frontends/views/text.js';
import { Images } from '../components/images.js';
import { Folded } from '../components/text.js';
import type { SessionPaths } from '../data/use-live-session.js';
import { TurnChanges } from '../files/turn-changes.js';
import { withPageAdvice } from './advice.js';
import { Report } from './calls/agents.js';
import { CallCard } from './calls/call-card.js';
import { ShellCard } from './calls/shell-card.js';
import { Markdown } from './markdown.js';
import { TodoList } from './todo-list.js';

const INPUT_LINES = 20;
const SESSION_ID = /^[0-9a-z]+$/;
/** An error that the conversation has gone on from is only history, so it is as quiet as a notice. */
const NOTICE_CLASSES: Record<NoticeItem['kind'], string> = { notice: 'notice', warning: 'note', error: 'notice past' };

interface ItemProps extends SessionPaths {
  item: ChatItem;
}

/** Shows one entry of the conversation. */
export const ChatItemView = memo(ItemByKind, isUnchanged);

/** The items are built anew with each event, but only a call or a command without a result can have changed. */
function isUnchanged({ item: previous }: ItemProps, { item }: ItemProps): boolean {
  const wasRunning = (previous.kind === 'call' || previous.kind === 'shell') && !previous.result;
  return previous.key === item.key && !wasRunning;
}

function ItemByKind({ item, apiPath, href }: ItemProps) {
  switch (item.kind) {
    case 'input':
      return <Input item={item} apiPath={apiPath} />;
    case 'text':
      return <Reply item={item} href={href} />;
    case 'reasoning':
      return <Reasoning text={item.text} />;
    case 'call':
      return <Call item={item} apiPath={apiPath} href={href} />;
    case 'shell':
      return <ShellCard item={item} />;
    case 'changes':
      return <TurnChanges end={item.seq} apiPath={apiPath} href={href} />;
    case 'notice':
    case 'warning':
    case 'error':
      return <Notice item={item} />;
  }
}

/** Shows the model's reasoning, folded unless `isOpen`. */
export function Reasoning({ text, isOpen }: { text: string; isOpen?: boolean }) {
  return <Aside title="Reasoning" text={text} isOpen={isOpen} />;
}

function Aside({ title, text, isOpen }: { title: string; text: string; isOpen?: boolean }) {
  return (
    <details className="reasoning" open={isOpen}>
      <summary>{title}</summary>
      <p>{escapeControls(text)}</p>
    </details>
  );
}

function Input({ item: { seq, content, from, status }, apiPath }: { item: InputItem; apiPath: string }) {
  const text = ownText(content);
  if (from === 'core') return <Aside title="Note to the model" text={text} />;
  if (from && SESSION_ID.test(from)) return <Report session={from} status={status} text={text} />;

  return (
    <div className={from ? 'report' : 'input'}>
      {from && <small>From {from}</small>}
      <Words text={text} />
      <Images apiPath={apiPath} seq={seq} content={content} />
    </div>
  );
}

function Words({ text }: { text: string }) {
  return (
    <Folded text={text} lines={INPUT_LINES}>
      {(shown) => <p className="words">{escapeControls(shown)}</p>}
    </Folded>
  );
}

/** A question to the user reads as part of the conversation. While it is open, its card at the end shows it. */
function Call({ item, apiPath, href }: SessionPaths & { item: CallItem }) {
  const asked = askedQuestion(item);
  if (!asked) return <CallCard item={item} apiPath={apiPath} href={href} />;

  return (
    <div className={item.result ? 'asked' : 'asked open'}>
      <Words text={asked.question} />
      {asked.answer === undefined ? (
        <small>Not answered</small>
      ) : (
        <div className="input">
          <Words text={asked.answer} />
        </div>
      )}
    </div>
  );
}

function Reply({ item: { text, request, isStopped }, href }: { item: ReplyItem; href: string }) {
  return (
    <article className="reply">
      <Markdown text={text} />
      {isStopped && <span className="badge">stopped here</span>}
      {request && (
        <Link className="aside" href={`${href}/request/${request}`} title="What the model saw">
          request {request}
        </Link>
      )}
    </article>
  );
}

function Notice({ item: { kind, text, session } }: { item: NoticeItem }) {
  const todo = kind === 'notice' && text.startsWith('- [') ? parseTodoNote(text) : [];
  if (todo.length > 0) return <TodoList todo={todo} />;

  return (
    <p className={NOTICE_CLASSES[kind]}>
      {escapeControls(kind === 'notice' ? text : withPageAdvice(text))}{' '}
      {session && <Link href={`/s/${session}`}>Open it</Link>}
    </p>
  );
}
